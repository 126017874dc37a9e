//! What a user can ask of any answer that has causes.

/// How an answer of type `R` is made.
pub struct Options<'a, R> {
    /// Whether remedies are searched for.
    pub wants_remedies: bool,
    /// The label of a namespace that names its team.
    pub team_label: Option<&'a str>,
    /// It is given the answer as it stands when its verdict is known, and before the search.
    pub on_verdict: &'a dyn Fn(&R),
}

impl<R> Default for Options<'_, R> {
    fn default() -> Self {
        Self { wants_remedies: true, team_label: None, on_verdict: &|_| {} }
    }
}
