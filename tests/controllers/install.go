package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// installCRDs installs the CRDs that each module ships, and waits until they are served.
func installCRDs(config *rest.Config, moduleFolders []string) error {
	files := envtest.CRDInstallOptions{ErrorIfPathMissing: true}
	for _, folder := range moduleFolders {
		files.Paths = append(files.Paths, filepath.Join(folder, "config", "crd", "bases"))
	}
	if err := envtest.ReadCRDFiles(&files); err != nil {
		return err
	}
	for _, crd := range files.CRDs {
		// A provider's release adds this, to say which of its versions Cluster API may use.
		if crd.Spec.Group == "bootstrap.cluster.x-k8s.io" {
			metav1.SetMetaDataLabel(&crd.ObjectMeta, "cluster.x-k8s.io/v1beta1", "v1alpha3")
		}
	}
	_, err := envtest.InstallCRDs(config, envtest.CRDInstallOptions{CRDs: files.CRDs})
	return err
}

// registerWebhooks points each module's webhook configurations at loopback, and returns how to serve them.
func registerWebhooks(config *rest.Config, moduleFolders []string) (webhook.Options, error) {
	webhooks := envtest.WebhookInstallOptions{LocalServingHost: "127.0.0.1"}
	for index, folder := range moduleFolders {
		// The modules give their configurations the same names.
		prefix := "provider-" + strconv.Itoa(index) + "-"
		file := filepath.Join(folder, "config", "webhook", "manifests.yaml")
		if err := readWebhooks(file, prefix, &webhooks); err != nil {
			return webhook.Options{}, err
		}
	}
	err := webhooks.Install(config)
	return webhook.Options{
		Host:    webhooks.LocalServingHost,
		Port:    webhooks.LocalServingPort,
		CertDir: webhooks.LocalServingCertDir,
	}, err
}

func readWebhooks(path string, prefix string, into *envtest.WebhookInstallOptions) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	decoder := yaml.NewYAMLToJSONDecoder(file)
	for {
		var document json.RawMessage
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := addWebhooks(document, prefix, into); err != nil {
			return err
		}
	}
}

func addWebhooks(document json.RawMessage, prefix string, into *envtest.WebhookInstallOptions) error {
	var header metav1.TypeMeta
	if err := json.Unmarshal(document, &header); err != nil {
		return err
	}
	var err error
	switch header.Kind {
	case "MutatingWebhookConfiguration":
		mutating := &admissionv1.MutatingWebhookConfiguration{}
		err = json.Unmarshal(document, mutating)
		mutating.Name = prefix + mutating.Name
		into.MutatingWebhooks = append(into.MutatingWebhooks, mutating)
	case "ValidatingWebhookConfiguration":
		validating := &admissionv1.ValidatingWebhookConfiguration{}
		err = json.Unmarshal(document, validating)
		validating.Name = prefix + validating.Name
		into.ValidatingWebhooks = append(into.ValidatingWebhooks, validating)
	}
	return err
}
