package main

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log"
	"slices"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/api/security"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

type signer struct {
	security.UnimplementedSecurityServiceServer
	ca tls.Certificate
	// bundle is the CA's whole file, which the real signer hands out too. A worker accepts clients of each CA in it.
	bundle []byte
	token  string
}

// Certificate signs a worker's names and addresses for server use, if the worker knows the token.
func (s *signer) Certificate(ctx context.Context, asked *security.CertificateRequest) (*security.CertificateResponse, error) {
	if !slices.Contains(metadata.ValueFromIncomingContext(ctx, "token"), s.token) {
		log.Print("refused a wrong token")
		return nil, status.Error(codes.Unauthenticated, "wrong token")
	}
	request, err := parseRequest(asked.Csr)
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}

	template := &x509.Certificate{
		Subject:     request.Subject,
		DNSNames:    request.DNSNames,
		IPAddresses: request.IPAddresses,
		NotBefore:   time.Now().Add(-time.Minute),
		NotAfter:    time.Now().Add(24 * time.Hour),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, s.ca.Leaf, request.PublicKey, s.ca.PrivateKey)
	if err != nil {
		return nil, err
	}
	log.Print("signed for ", request.Subject.CommonName)
	return &security.CertificateResponse{Ca: s.bundle, Crt: asPEM(signed)}, nil
}

func parseRequest(text []byte) (*x509.CertificateRequest, error) {
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, errors.New("the request is not PEM")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return nil, err
	}
	return request, request.CheckSignature()
}

func asPEM(certificate []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
}
