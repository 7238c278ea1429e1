// Signer plays trustd: it signs the certificate of a worker's Talos API.
//
// Usage: signer ADDRESS:PORT
//
// The current folder holds the Talos CA as ca.crt and ca.key, its own certificate as tls.crt and tls.key, and token.
package main

import (
	"crypto/tls"
	"log"
	"net"
	"os"

	"github.com/siderolabs/talos/pkg/machinery/api/security"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: signer ADDRESS:PORT")
	}
	log.Fatal(serve(os.Args[1]))
}

func serve(address string) error {
	ca, err := tls.LoadX509KeyPair("ca.crt", "ca.key")
	if err != nil {
		return err
	}
	bundle, err := os.ReadFile("ca.crt")
	if err != nil {
		return err
	}
	token, err := os.ReadFile("token")
	if err != nil {
		return err
	}
	transport, err := credentials.NewServerTLSFromFile("tls.crt", "tls.key")
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}

	server := grpc.NewServer(grpc.Creds(transport))
	security.RegisterSecurityServiceServer(server, &signer{ca: ca, bundle: bundle, token: string(token)})
	log.Print("listening on ", address)
	return server.Serve(listener)
}
