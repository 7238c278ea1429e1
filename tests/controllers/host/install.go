package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// installCRDs installs the CRDs that each provider ships, and waits until they are served.
func installCRDs(config *rest.Config, folders []string, conversion *apiextensionsv1.CustomResourceConversion) error {
	files := envtest.CRDInstallOptions{ErrorIfPathMissing: true}
	for _, folder := range folders {
		files.Paths = append(files.Paths, filepath.Join(folder, "config", "crd", "bases"))
	}
	if err := envtest.ReadCRDFiles(&files); err != nil {
		return err
	}
	for _, crd := range files.CRDs {
		crd.Spec.Conversion = conversion
		// A provider's release adds this, to say which of its versions Cluster API may use.
		if crd.Spec.Group == "bootstrap.cluster.x-k8s.io" {
			metav1.SetMetaDataLabel(&crd.ObjectMeta, "cluster.x-k8s.io/v1beta1", "v1alpha3")
		}
	}
	_, err := envtest.InstallCRDs(config, envtest.CRDInstallOptions{CRDs: files.CRDs})
	return err
}

// conversionBy has the apiserver ask our webhook server for every version but the stored one.
func conversionBy(webhooks envtest.WebhookInstallOptions) *apiextensionsv1.CustomResourceConversion {
	url := fmt.Sprintf("https://%s:%d/convert", webhooks.LocalServingHost, webhooks.LocalServingPort)
	return &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: &url, CABundle: webhooks.LocalServingCAData},
		},
	}
}

// registerWebhooks points each provider's webhook configurations at loopback, and returns how to serve them.
func registerWebhooks(config *rest.Config, folders []string) (envtest.WebhookInstallOptions, error) {
	webhooks := envtest.WebhookInstallOptions{LocalServingHost: "127.0.0.1"}
	for _, folder := range folders {
		// The providers give their configurations the same names.
		provider, _, _ := strings.Cut(filepath.Base(folder), "@")
		file := filepath.Join(folder, "config", "webhook", "manifests.yaml")
		if err := readWebhooks(file, provider+"-", &webhooks); err != nil {
			return webhooks, err
		}
	}
	err := webhooks.Install(config)
	return webhooks, err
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
