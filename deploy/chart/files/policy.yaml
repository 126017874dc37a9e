# The routing decision in CEL, for `berth webhook policy` and for the chart. It mirrors the engine's `route` module.
# Both put the settings first, as the variables mode, requests, limits, label, taint and selectors.
# A selector is a list of conditions, and a condition is [key, operator, values...].
reinvocationPolicy: IfNeeded
matchConstraints:
  resourceRules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
matchConditions:
- name: not-a-daemon-set-pod
  expression: >-
    !object.metadata.?ownerReferences.orValue([]).exists(o,
    o.?controller.orValue(false) && o.kind == 'DaemonSet' && o.apiVersion.startsWith('apps/'))
- name: not-a-mirror-pod
  expression: "!object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue()"
- name: no-node-name
  expression: object.spec.?nodeName.orValue('') == ''
variables:
- name: labels
  expression: object.metadata.?labels.orValue({})
- name: annotations
  expression: object.metadata.?annotations.orValue({})
- name: tolerations
  expression: object.spec.?tolerations.orValue([])
# An optional value does not survive being a variable, so each of these resolves its own.
- name: hasRequired
  expression: object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.hasValue()
- name: terms
  expression: >-
    object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms.orValue([])
- name: preferred
  expression: object.spec.?affinity.?nodeAffinity.?preferredDuringSchedulingIgnoredDuringExecution.orValue([])
- name: requiredPath
  expression: "'/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution'"
- name: preferredPath
  expression: "'/spec/affinity/nodeAffinity/preferredDuringSchedulingIgnoredDuringExecution'"

# The decision.
- name: exempt
  expression: >-
    variables.selectors.exists(s, size(s) > 0 && s.all(c,
    c[1] in ['In', 'NotIn']
    ? (c[1] == 'In') == (c[0] in variables.labels && c.exists(i, v, i > 1 && v == variables.labels[c[0]]))
    : (c[1] == 'Exists') == (c[0] in variables.labels)))
- name: gaps
  expression: >-
    (object.spec.?initContainers.orValue([]) + object.spec.containers).map(c, [string(c.name),
    (variables.requests.filter(r, c.?resources.?requests[?r].orValue('0') == '0'
    && object.spec.?resources.?requests[?r].orValue('0') == '0').map(r, 'requests.' + r)
    + variables.limits.filter(r, c.?resources.?limits[?r].orValue('0') == '0'
    && object.spec.?resources.?limits[?r].orValue('0') == '0').map(r, 'limits.' + r)).join(', ')])
    .filter(g, g[1] != '')
- name: missing
  expression: variables.gaps.transformList(i, g, i < 20, g[0] + ':' + ' ' + g[1]).join('; ')
- name: usableTerms
  expression: >-
    variables.terms.transformList(i, t,
    size(t.?matchExpressions.orValue([])) + size(t.?matchFields.orValue([])) > 0, i)
- name: otherPool
  expression: >-
    object.spec.?nodeSelector[?variables.label.key].orValue(variables.label.value) != variables.label.value
    || (size(variables.usableTerms) > 0 && variables.usableTerms.all(i,
    variables.terms[i].?matchExpressions.orValue([]).exists(e, e.key == variables.label.key
    && (e.operator == 'DoesNotExist'
    || (e.operator in ['In', 'NotIn'] && (e.operator == 'In') != (variables.label.value in e.?values.orValue([])))))))
- name: route
  expression: "!variables.exempt && variables.missing != '' && !variables.otherPool"
- name: takeBack
  expression: "!variables.exempt && !variables.route"

# What the pod has already. These guard against being applied twice.
- name: marks
  expression: string(variables.annotations[?'berth/added'].orValue('')).split(',').filter(m, m != '')
- name: poolPositions
  expression: >-
    variables.terms.map(t, t.?matchExpressions.orValue([]).transformList(j, e,
    e.key == variables.label.key && e.operator == 'In' && e.?values.orValue([]) == [variables.label.value], j))
- name: poolOnlyTerms
  expression: >-
    variables.terms.transformList(i, t, size(variables.poolPositions[i]) == 1
    && size(t.matchExpressions) == 1 && size(t.?matchFields.orValue([])) == 0, i)
- name: preferencePositions
  expression: >-
    variables.preferred.transformList(i, p, p.weight == 100 && size(p.preference.?matchFields.orValue([])) == 0
    && size(p.preference.?matchExpressions.orValue([])) == 1 && p.preference.matchExpressions.all(e,
    e.key == variables.label.key && e.operator == 'In' && e.?values.orValue([]) == [variables.label.value]), i)
- name: tolerationPositions
  expression: >-
    variables.tolerations.transformList(i, t, t.?key.orValue('') == variables.taint.key
    && t.?operator.orValue('Equal') == 'Equal' && t.?value.orValue('') == variables.taint.value
    && t.?effect.orValue('') == variables.taint.effect && !has(t.tolerationSeconds), i)

# What it gains.
- name: addToleration
  expression: >-
    variables.route && variables.mode != 'audit' && !variables.tolerations.exists(t, !has(t.tolerationSeconds)
    && t.?key.orValue('') in ['', variables.taint.key] && t.?effect.orValue('') in ['', variables.taint.effect]
    && (t.?operator.orValue('Equal') == 'Exists' || t.?value.orValue('') == variables.taint.value))
- name: addRequired
  expression: variables.route && variables.mode == 'enforce' && !variables.hasRequired
- name: addToTerms
  expression: >-
    variables.usableTerms.filter(i, variables.route && variables.mode == 'enforce' && size(variables.poolPositions[i]) == 0)
- name: addPreference
  expression: variables.route && variables.mode == 'prefer' && size(variables.preferencePositions) == 0
- name: added
  expression: >-
    (variables.marks + ((variables.addToleration ? ['toleration'] : []) + (variables.addRequired ? ['term-0'] : [])
    + variables.addToTerms.map(i, 'term-' + string(i)) + (variables.addPreference ? ['preference'] : []))
    .filter(m, !(m in variables.marks))).join(',')
- name: pool
  expression: "{'key': dyn(variables.label.key), 'operator': dyn('In'), 'values': dyn([variables.label.value])}"

# The API server refuses more than 256 KiB of annotations, so each of berth's is written only if it fits.
- name: room
  expression: 262144 - ([0] + variables.annotations.map(k, size(k) + size(bytes(variables.annotations[k])))).sum()
- name: addedGrowth
  expression: >-
    size(bytes(variables.added)) + ('berth/added' in variables.annotations
    ? -size(bytes(variables.annotations['berth/added'])) : size('berth/added'))
- name: missingGrowth
  expression: >-
    size(bytes(variables.missing)) + ('berth/missing-resources' in variables.annotations
    ? -size(bytes(variables.annotations['berth/missing-resources'])) : size('berth/missing-resources'))
- name: writeAdded
  expression: variables.route && variables.added != '' && variables.addedGrowth <= variables.room
- name: writeMissing
  expression: >-
    variables.route && variables.missingGrowth + (variables.writeAdded ? variables.addedGrowth : 0) <= variables.room

# One mutation, so that every variable sees the pod as it arrived.
mutations:
- patchType: JSONPatch
  jsonPatch:
    expression: >-
      (variables.addToleration && size(variables.tolerations) == 0
      ? [JSONPatch{op: 'add', path: '/spec/tolerations', value: []}] : [])
      + (variables.addToleration ? [JSONPatch{op: 'add', path: '/spec/tolerations/-', value: {
      'key': variables.taint.key, 'operator': 'Equal', 'value': variables.taint.value, 'effect': variables.taint.effect}}] : [])

      + ((variables.addRequired || variables.addPreference) && !has(object.spec.affinity)
      ? [JSONPatch{op: 'add', path: '/spec/affinity', value: {}}] : [])
      + ((variables.addRequired || variables.addPreference) && !object.spec.?affinity.?nodeAffinity.hasValue()
      ? [JSONPatch{op: 'add', path: '/spec/affinity/nodeAffinity', value: {}}] : [])
      + (variables.addRequired ? [JSONPatch{op: 'add', path: variables.requiredPath,
      value: {'nodeSelectorTerms': [{'matchExpressions': [variables.pool]}]}}] : [])
      + variables.addToTerms.map(i, has(variables.terms[i].matchExpressions)
      ? JSONPatch{op: 'add', value: variables.pool,
      path: variables.requiredPath + '/nodeSelectorTerms/' + string(i) + '/matchExpressions/-'}
      : JSONPatch{op: 'add', value: [variables.pool],
      path: variables.requiredPath + '/nodeSelectorTerms/' + string(i) + '/matchExpressions'})
      + (variables.addPreference && size(variables.preferred) == 0
      ? [JSONPatch{op: 'add', path: variables.preferredPath, value: []}] : [])
      + (variables.addPreference ? [JSONPatch{op: 'add', path: variables.preferredPath + '/-',
      value: {'weight': dyn(100), 'preference': dyn({'matchExpressions': [variables.pool]})}}] : [])

      + (variables.route && !has(object.metadata.annotations)
      ? [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}] : [])
      + (variables.writeMissing
      ? [JSONPatch{op: 'add', path: '/metadata/annotations/berth~1missing-resources', value: variables.missing}] : [])
      + (variables.writeAdded
      ? [JSONPatch{op: 'add', path: '/metadata/annotations/berth~1added', value: variables.added}] : [])
      + (variables.route && size(variables.labels) == 0 ? [JSONPatch{op: 'add', path: '/metadata/labels', value: {}}] : [])
      + (variables.route ? [JSONPatch{op: 'add', path: '/metadata/labels/berth~1routed', value: variables.mode}] : [])

      + (!variables.takeBack ? [] : (
      ('toleration' in variables.marks && size(variables.tolerationPositions) > 0
      ? ['/spec/tolerations/' + string(variables.tolerationPositions.max())] : [])
      + ('preference' in variables.marks && size(variables.preferencePositions) > 0
      ? [variables.preferredPath + '/' + string(variables.preferencePositions.max())] : [])
      + ('term-0' in variables.marks && size(variables.terms) == 1 && size(variables.poolOnlyTerms) == 1
      ? [variables.requiredPath]
      : variables.poolPositions.transformList(i, p,
      ('term-' + string(i)) in variables.marks && size(p) > 0 && !(i in variables.poolOnlyTerms),
      variables.requiredPath + '/nodeSelectorTerms/' + string(i) + '/matchExpressions/' + string(p.max())))
      + ['missing-resources', 'added'].filter(a, ('berth/' + a) in variables.annotations)
      .map(a, '/metadata/annotations/berth~1' + a)
      + ('berth/routed' in variables.labels ? ['/metadata/labels/berth~1routed'] : [])
      ).map(p, JSONPatch{op: 'remove', path: p}))
