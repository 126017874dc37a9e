//! The kinds of proposal, and how invasive each is.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum ProposalKind {
    AdaptVolume,
    AwaitPreemption,
    AwaitEnd,
    DeleteHeldBackPod,
    ReleaseClaim,
    UnblockRollout,
    HonorSpreadPolicy,
    CorrectClass,
    CorrectLabel,
    FreeUnreadyPods,
    ChangeClaimMode,
    NarrowBudget,
    WidenNamespaces,
    StartSidecarsLast,
    NarrowTolerations,
    DivideBudgets,
    CorrectVolumeAffinity,
    ChooseClass,
    CorrectClaimName,
    LowerRequest,
    ScaleUp,
    Tolerate,
    RemoveMinDomains,
    MoveNeighbour,
    DeleteRedundantBudget,
    RaiseMaxSkew,
    WidenNodeAffinity,
    RemoveHostPort,
    ShrinkClaim,
    RemoveNodeRequirement,
    SoftenSpread,
    RemovePriorityClass,
    ChangeHostPort,
    UnpinFromDrainedNode,
    ShortenGracePeriod,
    ChangeNodeSelector,
    SoftenPodAffinity,
    Uncordon,
    LoosenBudget,
    Unpin,
    UseDefaultScheduler,
    LeaveHostNetwork,
    ScaleUpWithState,
    MendNode,
    MendPods,
    MendFinalizer,
    ProvideVolume,
    AddNode,
    RemoveGate,
    DeleteBudget,
    TolerateControlPlane,
    MoveData,
    DiscardData,
    CreateServiceAccount,
    CreateConfigMap,
    SelectOs,
    ResumeRollout,
    RollBack,
    SetResources,
    Harden,
    RaiseQuota,
    ExemptWebhookNamespace,
    DeleteWebhook,
    KeepWithDisk,
    LoosenLimitRange,
    ScaleDown,
    LowerSecurityLevel,
    IgnoreWebhookFailures,
    RaiseLimit,
    WidenPool,
    LoosenPool,
    Annotate,
    CopyReplicas,
    AllowDowntime,
}

impl ProposalKind {
    /// From 0 for waiting to 100 for losing data. A slip of the pen is cheap to mend, unlike a choice.
    pub fn cost(self) -> u32 {
        match self {
            // What it costs to adapt a volume is all in the surcharges for its edits.
            Self::AdaptVolume | Self::AwaitPreemption => 0,
            Self::AwaitEnd => 1,
            Self::DeleteHeldBackPod | Self::ReleaseClaim | Self::SelectOs => 5,
            Self::UnblockRollout | Self::HonorSpreadPolicy | Self::CorrectClass => 8,
            Self::CorrectLabel
            | Self::FreeUnreadyPods
            | Self::ChangeClaimMode
            | Self::CreateServiceAccount
            | Self::CreateConfigMap => 10,
            Self::RaiseLimit | Self::NarrowBudget | Self::WidenNamespaces | Self::ResumeRollout | Self::RollBack => 12,
            Self::StartSidecarsLast | Self::NarrowTolerations | Self::DivideBudgets | Self::CorrectVolumeAffinity => 15,
            Self::ChooseClass | Self::SetResources | Self::ExemptWebhookNamespace => 18,
            Self::CopyReplicas | Self::CorrectClaimName | Self::LowerRequest | Self::ScaleUp => 20,
            Self::Tolerate | Self::Harden | Self::RaiseQuota => 25,
            Self::RemoveMinDomains => 28,
            Self::WidenPool
            | Self::LoosenPool
            | Self::Annotate
            | Self::MoveNeighbour
            | Self::DeleteRedundantBudget
            | Self::KeepWithDisk
            | Self::DeleteWebhook => 30,
            Self::RaiseMaxSkew => 32,
            Self::WidenNodeAffinity | Self::RemoveHostPort | Self::ShrinkClaim => 35,
            Self::RemoveNodeRequirement
            | Self::SoftenSpread
            | Self::RemovePriorityClass
            | Self::ChangeHostPort
            | Self::UnpinFromDrainedNode
            | Self::ShortenGracePeriod => 40,
            Self::ChangeNodeSelector | Self::SoftenPodAffinity => 42,
            Self::Uncordon | Self::LoosenBudget | Self::LoosenLimitRange | Self::ScaleDown => 45,
            Self::Unpin | Self::UseDefaultScheduler | Self::LeaveHostNetwork | Self::ScaleUpWithState => 50,
            Self::MendNode | Self::MendPods | Self::MendFinalizer => 55,
            Self::ProvideVolume => 58,
            Self::AddNode => 60,
            Self::AllowDowntime
            | Self::RemoveGate
            | Self::DeleteBudget
            | Self::LowerSecurityLevel
            | Self::IgnoreWebhookFailures => 70,
            Self::TolerateControlPlane => 75,
            Self::MoveData => 85,
            Self::DiscardData => 100,
        }
    }
}
