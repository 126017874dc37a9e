//! What an answer means to a script.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    AllIsWell = 0,
    BadNews = 1,
    NoAnswer = 2,
}

impl Status {
    /// An all-clear that rests on something unseen is no answer.
    pub fn of(is_bad_news: bool, incomplete: bool) -> Self {
        match (is_bad_news, incomplete) {
            (true, _) => Self::BadNews,
            (false, true) => Self::NoAnswer,
            (false, false) => Self::AllIsWell,
        }
    }
}
