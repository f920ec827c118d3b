namespace Planted;

static class Cases
{
    // Each step allocates some tens of kilobytes or more.
    public static readonly Dictionary<string, Action> ByName = new()
    {
        ["mix"] = Mix.Step,
        ["shuffled"] = Mix.StepShuffled,
        ["rhythm"] = Mix.StepInRhythm,
        ["deep"] = () => Mix.StepFromDepth(60),
        ["takeover"] = Takeover.Step,
        ["skew"] = Skew.Step,
        ["large"] = Large.Step,
        ["async"] = Awaiting.Step,
        ["late"] = Late.Step,
        ["dynamic"] = Emitted.Step,
        ["induced"] = Induced.Step,
        ["leak"] = Leak.Step,
        ["leak-large"] = Leak.StepWithLargeObjects,
        ["crowded"] = Crowded.Step,
        ["spike"] = Spike.Step,
    };
}
