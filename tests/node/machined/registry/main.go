// Registry serves one image over plain HTTP, under any name and tag.
//
// Usage: registry ADDRESS:PORT ARCHIVE
//
// ARCHIVE is from scripts/e2e-archive.sh.
package main

import (
	"bytes"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: registry ADDRESS:PORT ARCHIVE")
	}
	log.Fatal(serve(os.Args[1], os.Args[2]))
}

func serve(address, archive string) error {
	image, err := readImage(archive)
	if err != nil {
		return err
	}
	http.Handle("GET /v2/{name}/manifests/{reference}", content(oci.MediaTypeImageManifest, image.manifest))
	for _, blob := range [][]byte{image.config, image.layer} {
		http.Handle("GET /v2/{name}/blobs/"+digest.FromBytes(blob).String(), content("application/octet-stream", blob))
	}

	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	log.Print("listening on ", address)
	return http.Serve(listener, nil)
}

func content(mediaType string, body []byte) http.HandlerFunc {
	return func(answer http.ResponseWriter, request *http.Request) {
		log.Print(request.Method, " ", request.URL.Path)
		answer.Header().Set("Content-Type", mediaType)
		http.ServeContent(answer, request, "", time.Time{}, bytes.NewReader(body))
	}
}
