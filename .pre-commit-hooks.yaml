# It runs the berth on PATH. Set `args` to the folders that hold your manifests.
- id: berth-check
  name: berth check
  description: Find placement faults in Kubernetes manifests
  language: system
  entry: berth check
  args: [-f, .]
  # A fault can lie between files, such as a budget and its Deployment, so all are read together.
  pass_filenames: false
  files: \.(ya?ml|json)$
