namespace Web;

static class Cases
{
    public delegate Task Handler(int id);

    // Each starts whatever runs in the background, and returns the handler.
    public static readonly Dictionary<string, Func<Handler>> ByName = new()
    {
        ["child-delay"] = () => Children.ServeStockAsync,
        ["straggler"] = () => Children.ServeSearchAsync,
        ["overlapped-child"] = () => Children.ServeStatementAsync,
        ["shared-task"] = Children.StartCatalog,
        ["http-call"] = () => Downstream.ServeHomeAsync,
        ["message-handler"] = () => Downstream.ServeReviewsAsync,
        ["blocking-call"] = () => Downstream.ServeTaxAsync,
        ["blocking-gc"] = Heap.Start,
        ["channel-worker"] = Queues.StartWorker,
        ["semaphore"] = Queues.StartGate,
        ["starved-pool"] = () => Pool.Start(Pool.WaitForReport),
        ["sleeping-pool"] = () => Pool.Start(Pool.PollPrinter),
        ["held-lock"] = Locks.Start,
        ["cpu-branch"] = () => Compute.ServeOrderAsync,
        ["cpu-child"] = () => Compute.ServeAvatarAsync,
        ["two-causes"] = () => Mixtures.ServeTwoAsync,
        ["three-causes"] = () => Mixtures.ServeThreeAsync,
        ["rare-cause"] = () => Mixtures.ServeRareAsync,
        ["two-speeds"] = () => Mixtures.ServeCachedAsync,
        ["many-tasks"] = Crowd.Start,
        ["other-thread"] = Handoffs.StartPrinter,
        ["hung-child"] = () => Handoffs.ServeQuoteAsync,
        ["hung-call"] = () => Downstream.ServeShippingAsync,
        ["deep-stack"] = () => Depths.ServeRulesAsync,
        ["deep-library"] = () => Depths.ServeDocumentAsync,
        ["namesakes"] = () => Namesakes.ServeAsync,
        ["n-plus-one"] = () => Callers.ServeItemsAsync,
        ["all-slow"] = () => Callers.ServeReportAsync,
        ["slow-helper"] = () => Callers.ServeMailAsync,
        ["retry"] = () => Callers.ServeInvoiceAsync,
        ["http-pool"] = Holders.StartArchiving,
        ["rw-lock"] = Holders.StartTariffs,
        ["sync-over-async"] = Pool.StartQuotes,
        ["jit"] = () => Costs.Serve(Costs.BuildFilters),
        ["exceptions"] = () => Costs.Serve(Costs.ParseCoupons),
        ["disk-sync"] = () => Costs.Serve(Costs.CommitEntries),
        ["log-write"] = () => Costs.ServeWebhookAsync,
        ["connect"] = Partner.Start,
        ["jobs"] = Jobs.Start,
    };
}
