using System.ComponentModel.DataAnnotations.Schema;
using Microsoft.EntityFrameworkCore;

namespace Store;

[Table("orders")]
record Order([property: Column("id")] int Id, [property: Column("customer")] int Customer);

[Table("counters")]
class Counter
{
    [Column("id")] public int Id { get; set; }
    [Column("visits")] public int Visits { get; set; }
}

class StoreContext(DbContextOptions<StoreContext> options) : DbContext(options)
{
    public DbSet<Order> Orders => Set<Order>();
    public DbSet<Counter> Counters => Set<Counter>();
}

class EntityOrders(StoreContext store) : IOrders
{
    IQueryable<Order> OrdersOf(int id, double seconds) =>
        store.Orders.FromSql($"SELECT orders.* FROM orders, pg_sleep({seconds})").Where(order => order.Customer == id % 100);

    public async Task LoadCustomerAsync(int id) => await OrdersOf(id, Database.DecoySeconds).FirstOrDefaultAsync();

    public async Task FindOrdersAsync(int id) => await OrdersOf(id, Database.SecondsToFind(id)).ToListAsync();

    public async Task CountVisitAsync()
    {
        store.Update(new Counter { Id = 1, Visits = 1 });
        await store.SaveChangesAsync();
    }

    public async Task RecountVisitsAsync()
    {
        await using var transaction = await store.Database.BeginTransactionAsync();
        await store.Counters.ExecuteUpdateAsync(row => row.SetProperty(counter => counter.Visits, 0));
        await Task.Delay(Fault.Milliseconds);
        await transaction.CommitAsync();
    }

    public async Task ExportOrdersAsync() => await OrdersOf(0, Database.SlowSeconds).ToListAsync();
}
