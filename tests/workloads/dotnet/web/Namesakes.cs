namespace Web;

// Two classes whose methods the runtime announces by the same name, as in every service with a mediator.
static class Namesakes
{
    public static async Task ServeAsync(int id)
    {
        await new LoadAccount().Handle(id);
        await new ScoreRisk().Handle(id);
    }
}

sealed class LoadAccount
{
    public async Task Handle(int id) => await Task.Delay(8);
}

sealed class ScoreRisk
{
    public async Task Handle(int id)
    {
        await Task.Delay(1);

        await Task.Delay(Fault.Delay(id));

        await Task.Delay(1);
    }
}
