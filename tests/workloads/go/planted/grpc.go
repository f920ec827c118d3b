//go:build debian

package main

// The service speaks gRPC, through the generated code of gRPC's own test service.

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"flag"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	pb "google.golang.org/grpc/test/grpc_testing"
)

var grpcBackend = flag.String("grpc-backend", "", "HOST:PORT of this program running -case grpc-backend")

func init() {
	cases["grpc"] = plant{serve: rpcServer(serveHome)}
	cases["grpc-workers"] = plant{serve: rpcServer(serveOrder, grpc.NumStreamWorkers(8))}
	cases["grpc-client"] = plant{handler: serveQuote, start: dialPricing}
	cases["grpc-backend"] = plant{serve: rpcServer(func(http.ResponseWriter, *http.Request) {})}
}

type testService struct {
	pb.UnimplementedTestServiceServer
	work http.HandlerFunc
}

// UnaryCall takes the size that is asked for as microseconds to wait.
func (s *testService) UnaryCall(_ context.Context, request *pb.SimpleRequest) (*pb.SimpleResponse, error) {
	s.work(nil, nil)
	time.Sleep(time.Duration(request.ResponseSize) * time.Microsecond)
	return &pb.SimpleResponse{}, nil
}

// loopbackTLS borrows httptest's certificate, which is the same in every process.
func loopbackTLS() (*tls.Config, *x509.Certificate) {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	trusted := x509.NewCertPool()
	trusted.AddCert(lender.Certificate())
	return &tls.Config{Certificates: lender.TLS.Certificates, RootCAs: trusted}, lender.Certificate()
}

func rpcServer(work http.HandlerFunc, options ...grpc.ServerOption) func(*meter) announcement {
	return func(requests *meter) announcement {
		measure := func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
			defer requests.note(time.Now())
			return next(ctx, request)
		}
		settings, certificate := loopbackTLS()
		server := grpc.NewServer(append(options, grpc.Creds(credentials.NewTLS(settings)), grpc.UnaryInterceptor(measure))...)
		pb.RegisterTestServiceServer(server, &testService{work: work})
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(err)
		go server.Serve(listener)
		return announcement{
			Method:      "GRPC",
			URL:         "https://" + listener.Addr().String() + "/grpc.testing.TestService/UnaryCall",
			Certificate: inPEM(certificate),
		}
	}
}

var pricing pb.TestServiceClient

func dialPricing() {
	settings, _ := loopbackTLS()
	connection, err := grpc.Dial(*grpcBackend, grpc.WithTransportCredentials(credentials.NewTLS(settings)), grpc.WithNoProxy())
	check(err)
	pricing = pb.NewTestServiceClient(connection)
}

func serveQuote(w http.ResponseWriter, r *http.Request) {
	fetchListPrice(r.Context())
	if unlucky() {
		negotiatePrice(r.Context())
	}
	io.WriteString(w, "quoted\n")
}

func fetchListPrice(ctx context.Context) {
	_, err := pricing.UnaryCall(ctx, &pb.SimpleRequest{ResponseSize: int32(steadyWait.Microseconds())})
	check(err)
}

func negotiatePrice(ctx context.Context) {
	_, err := pricing.UnaryCall(ctx, &pb.SimpleRequest{ResponseSize: int32(slow.Microseconds())})
	check(err)
}
