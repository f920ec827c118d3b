package main

import (
	"context"
	"runtime/trace"
	"sync"
	"time"
)

const (
	shardCount = 4
	keyCount   = 1024
)

// service is a key-value store: shards owned by worker goroutines, behind a locked cache.
type service struct {
	shards [shardCount]chan query

	mu    sync.Mutex
	cache [keyCount]int
}

type query struct {
	key, add int
	reply    chan int
}

func newService() *service {
	s := &service{}
	for i := range s.shards {
		s.shards[i] = make(chan query)
		go runShard(s.shards[i])
	}
	go s.expireCache()
	return s
}

func runShard(queries <-chan query) {
	var values [keyCount]int
	for q := range queries {
		values[q.key] += q.add
		q.reply <- values[q.key]
	}
}

// expireCache gives the service a tail: it sleeps with the lock held.
func (s *service) expireCache() {
	for range time.Tick(20 * time.Millisecond) {
		s.mu.Lock()
		clear(s.cache[:])
		time.Sleep(time.Millisecond)
		s.mu.Unlock()
	}
}

var routes = []struct {
	name   string
	handle func(s *service, ctx context.Context, key int)
}{
	{"GET /item", (*service).getItem},
	{"GET /search", (*service).search},
	{"POST /order", (*service).placeOrder},
}

func (s *service) serve(n int) {
	route := routes[n/7%len(routes)]
	ctx, task := trace.NewTask(context.Background(), route.name)
	defer task.End()
	route.handle(s, ctx, n%keyCount)
}

func (s *service) getItem(ctx context.Context, key int) {
	defer trace.StartRegion(ctx, "load").End()
	s.remember(ctx, key, s.ask(ctx, key%shardCount, query{key: key, reply: make(chan int)}))
}

func (s *service) search(ctx context.Context, key int) {
	var children sync.WaitGroup
	var found [shardCount]int
	for shard := range s.shards {
		children.Add(1)
		go func() {
			defer children.Done()
			found[shard] = s.ask(ctx, shard, query{key: key, reply: make(chan int)})
		}()
	}
	children.Wait()
	s.remember(ctx, key, max(found[0], found[1], found[2], found[3]))
}

func (s *service) placeOrder(ctx context.Context, key int) {
	reply := make(chan int)
	for line := range 6 {
		item := (key + line) % keyCount
		s.remember(ctx, item, s.ask(ctx, item%shardCount, query{key: item, add: 1, reply: reply}))
	}
	trace.Log(ctx, "order", "placed")
}

func (s *service) ask(ctx context.Context, shard int, q query) int {
	defer trace.StartRegion(ctx, "shard").End()
	s.shards[shard] <- q
	return <-q.reply
}

func (s *service) remember(ctx context.Context, key, value int) {
	defer trace.StartRegion(ctx, "cache").End()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cache[key] = value
}
