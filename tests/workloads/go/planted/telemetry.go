//go:build debian

package main

// OpenTelemetry opens a trace task for each span that it samples: of requests, of calls and of jobs.

import (
	"context"
	"fmt"
	"net/http"
	"time"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

func init() {
	for _, percent := range []int{0, 20, 100} {
		sampler := sdk.ParentBased(sdk.TraceIDRatioBased(float64(percent) / 100))
		shop := tracedShop{sdk.NewTracerProvider(sdk.WithSampler(sampler)).Tracer("shop")}
		cases[fmt.Sprint("otel-", percent)] = plant{handler: shop.withSpan(http.HandlerFunc(shop.showOrders)), start: shop.startCleanups}
	}
}

type tracedShop struct{ tracer trace.Tracer }

func (s tracedShop) withSpan(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, span := s.tracer.Start(r.Context(), r.Method+" "+r.URL.Path, trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		next.ServeHTTP(w, r.WithContext(ctx))
	}
}

func (s tracedShop) showOrders(_ http.ResponseWriter, r *http.Request) {
	_, span := s.tracer.Start(r.Context(), "HTTP GET", trace.WithSpanKind(trace.SpanKindClient))
	defer span.End()
	fetchProfile()
}

func (s tracedShop) startCleanups() {
	go func() {
		for range time.Tick(20 * ms) {
			_, span := s.tracer.Start(context.Background(), "cleanup")
			time.Sleep(ms)
			span.End()
		}
	}()
}
