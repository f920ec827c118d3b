using Npgsql;

namespace Store;

class SqlOrders(NpgsqlDataSource source) : IOrders
{
    protected NpgsqlCommand OrdersOf(int id, double seconds)
    {
        var command = source.CreateCommand("SELECT id FROM orders, pg_sleep($2) WHERE customer = $1");
        command.Parameters.AddWithValue(id % 100);
        command.Parameters.AddWithValue(seconds);
        return command;
    }

    public async Task LoadCustomerAsync(int id)
    {
        await using var command = OrdersOf(id, Database.DecoySeconds);
        await command.ExecuteScalarAsync();
    }

    public virtual async Task FindOrdersAsync(int id)
    {
        await using var command = OrdersOf(id, Database.SecondsToFind(id));
        await using var rows = await command.ExecuteReaderAsync();
        while (await rows.ReadAsync()) rows.GetInt32(0);
    }

    public async Task CountVisitAsync()
    {
        await using var command = source.CreateCommand("UPDATE counters SET visits = visits + 1");
        await command.ExecuteNonQueryAsync();
    }

    public async Task RecountVisitsAsync()
    {
        await using var connection = await source.OpenConnectionAsync();
        await using var transaction = await connection.BeginTransactionAsync();
        await new NpgsqlCommand("UPDATE counters SET visits = 0", connection).ExecuteNonQueryAsync();
        await Task.Delay(Fault.Milliseconds);
        await transaction.CommitAsync();
    }

    public async Task ExportOrdersAsync()
    {
        await using var command = OrdersOf(0, Database.SlowSeconds);
        await command.ExecuteScalarAsync();
    }
}

// Its query holds a thread.
class BlockingOrders(NpgsqlDataSource source) : SqlOrders(source)
{
    static BlockingOrders() => ThreadPool.SetMinThreads(16, 16);

    public override Task FindOrdersAsync(int id)
    {
        using var command = OrdersOf(id, Database.SecondsToFind(id));
        command.ExecuteScalar();
        return Task.CompletedTask;
    }
}
