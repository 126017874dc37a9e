use crate::context::Context;
use crate::owner::CheckedOwner;
use crate::rancher::{Copy, Entry};
use crate::{Finding, Fix, Label, Severity};

rule! {
    /// A `field.cattle.io/ports` annotation that Rancher cannot read.
    ///
    /// Rancher's controller then stops updating the workload's Services. The usual cause is an edit by hand.
    ///
    /// The annotation must be a JSON list that holds one list of ports for each container. `containerPort` and
    /// `sourcePort` must be numbers without quotes. For example:
    /// `[[{"containerPort":80,"kind":"ClusterIP","name":"http","protocol":"TCP"}]]`.
    ///
    /// The finding is an error if the annotation is on the pod template. It is a warning if the annotation is in the
    /// workload's own `metadata`, because Rancher does not read it there.
    ///
    /// ## Fix
    ///
    /// `berth fix` removes the quotes around numbers. This is a safe fix, so it needs no `--unsafe`. Repair any other
    /// damage by hand, and keep every entry. Rancher deletes a Service when no entry asks for it.
    "rancher-ports-invalid", needs_one_object: true
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    context
        .workloads()
        .flat_map(|(owner, workload)| Copy::all_of(workload).filter_map(|copy| finding(owner, &copy)))
        .collect()
}

fn finding(owner: &CheckedOwner, copy: &Copy<'_>) -> Option<Finding> {
    let (fault, fix) = match copy.entries() {
        Err(fault) => (fault, None),
        Ok(mut entries) => {
            let (key, value) = entries.iter().flatten().find_map(Entry::bad_number)?;
            let fault = format!("its {key} is {value} instead of a number");
            entries.iter_mut().flatten().for_each(Entry::unquote);
            let edit = copy.rewrite(&entries);
            let fix = Fix::new("unquote the numbers in Rancher's annotation", &owner.object, vec![edit]).safe();
            (fault, if entries.iter().flatten().all(|entry| entry.bad_number().is_none()) { Some(fix) } else { None })
        }
    };
    let (severity, consequence) = if copy.is_read {
        (Severity::Error, "Rancher stops keeping this workload's Services")
    } else {
        (Severity::Warning, "Rancher does not read this copy, but would stop at it on the pod template")
    };
    let at = Label::new(&owner.object, copy.field.clone(), "unreadable");
    let finding = owner.finding(severity, at, format!("Rancher cannot read the ports annotation: {fault}"));
    let help = r#"write it as [[{"containerPort":80,"kind":"ClusterIP","name":"http","protocol":"TCP"}]], and keep every entry"#;
    Some(finding.subjects([&copy.field]).consequence(consequence).help(help).fix(fix))
}
