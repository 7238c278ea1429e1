// Package host runs real providers for the end-to-end tests.
//
// Their own programs listen on every interface. This holds them in one manager, on loopback only.
//
// A program that uses it takes: -kubeconfig FILE PROVIDER_FOLDER...
// Each folder has a provider's CRDs and webhook configurations, under config.
package host

import (
	"context"
	"flag"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	builtin "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// As in production. A shorter one would wake a pool that is stuck, and hide that from the tests.
const resyncPeriod = 10 * time.Minute

// Workers leaves the rate limiter at its default, since its backoff is what a pool waits for.
var Workers = controller.Options{MaxConcurrentReconciles: 10}

// Providers says what a program runs.
type Providers struct {
	// Kinds are those beyond Kubernetes's own.
	Kinds runtime.SchemeBuilder
	// Cache returns the options of the manager's cache.
	Cache func(scheme *runtime.Scheme, resyncPeriod time.Duration) cache.Options
	// Converts is whether the CRDs get a conversion webhook.
	Converts bool
	// Add adds the controllers and the webhooks.
	Add func(context.Context, ctrl.Manager) error
}

// Main runs the providers until the program is told to stop.
func Main(providers Providers) {
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	if err := run(ctrl.SetupSignalHandler(), providers, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "controllers failed:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, providers Providers, folders []string) error {
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	// The default of 20 requests a second suits one provider, but would queue the pools of parallel tests.
	config.QPS = -1
	webhooks, err := registerWebhooks(config, folders)
	if err != nil {
		return fmt.Errorf("registering the webhooks: %w", err)
	}
	var conversion *apiextensionsv1.CustomResourceConversion
	if providers.Converts {
		conversion = conversionBy(webhooks)
	}
	if err := installCRDs(config, folders, conversion); err != nil {
		return fmt.Errorf("installing the CRDs: %w", err)
	}
	manager, err := newManager(config, providers, webhooks)
	if err != nil {
		return err
	}
	if err := providers.Add(ctx, manager); err != nil {
		return fmt.Errorf("adding the providers: %w", err)
	}
	go func() {
		// This follows the start of the webhooks and the caches. The stand waits for the line.
		<-manager.Elected()
		fmt.Println("controllers are ready")
	}()
	return manager.Start(ctx)
}

func newManager(config *rest.Config, providers Providers, webhooks envtest.WebhookInstallOptions) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	providers.Kinds.Register(builtin.AddToScheme, apiextensionsv1.AddToScheme)
	if err := providers.Kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return ctrl.NewManager(config, ctrl.Options{
		Scheme:  scheme,
		Metrics: metrics.Options{BindAddress: "0"},
		WebhookServer: webhook.NewServer(webhook.Options{
			Host:    webhooks.LocalServingHost,
			Port:    webhooks.LocalServingPort,
			CertDir: webhooks.LocalServingCertDir,
		}),
		Cache: providers.Cache(scheme, resyncPeriod),
		Client: client.Options{
			Cache: &client.CacheOptions{
				DisableFor:   []client.Object{&corev1.ConfigMap{}, &corev1.Secret{}},
				Unstructured: true,
			},
		},
	})
}
