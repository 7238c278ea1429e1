package main

import (
	"archive/tar"
	_ "crypto/sha256" // The digest package only looks it up.
	"encoding/json"
	"io"
	"os"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

type image struct {
	manifest []byte
	config   []byte
	layer    []byte
}

func readImage(archive string) (image, error) {
	files, err := readArchive(archive)
	if err != nil {
		return image{}, err
	}
	config := files["config.json"]
	layer := files["layer.tar"]
	manifest, err := json.Marshal(oci.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2},
		MediaType: oci.MediaTypeImageManifest,
		Config:    describe(oci.MediaTypeImageConfig, config),
		Layers:    []oci.Descriptor{describe(oci.MediaTypeImageLayer, layer)},
	})
	return image{manifest: manifest, config: config, layer: layer}, err
}

func describe(mediaType string, blob []byte) oci.Descriptor {
	return oci.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(blob), Size: int64(len(blob))}
}

func readArchive(path string) (map[string][]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	files := map[string][]byte{}
	archive := tar.NewReader(file)
	for {
		header, err := archive.Next()
		if err == io.EOF {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		if files[header.Name], err = io.ReadAll(archive); err != nil {
			return nil, err
		}
	}
}
