//go:build debian

package main

// The rates over gRPC, through the generated code of gRPC's own test service.

import (
	"context"
	"log"
	"net"
	"sync"

	"google.golang.org/grpc"
	pb "google.golang.org/grpc/test/grpc_testing"
)

type rateService struct {
	pb.UnimplementedTestServiceServer
}

func (*rateService) UnaryCall(context.Context, *pb.SimpleRequest) (*pb.SimpleResponse, error) {
	lookUpRate()
	return &pb.SimpleResponse{}, nil
}

var connections sync.Map

func init() {
	serveRPC, callRPC = serveRates, callRates
}

func serveRates() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	server := grpc.NewServer()
	pb.RegisterTestServiceServer(server, &rateService{})
	go server.Serve(listener)
	return listener.Addr().String()
}

func callRates(address string) {
	connection, known := connections.Load(address)
	if !known {
		dialled, err := grpc.Dial(address, grpc.WithInsecure(), grpc.WithNoProxy())
		if err != nil {
			log.Fatal(err)
		}
		connection, _ = connections.LoadOrStore(address, dialled)
	}
	pb.NewTestServiceClient(connection.(*grpc.ClientConn)).UnaryCall(context.Background(), &pb.SimpleRequest{})
}
