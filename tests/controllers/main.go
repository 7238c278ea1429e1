// Command controllers runs the real Cluster API and CABPT for the end-to-end tests.
//
// Their own programs listen on every interface. This one holds both in one manager, on loopback only.
//
// Usage: controllers -kubeconfig FILE MODULE_FOLDER...
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"time"

	talosv1 "github.com/siderolabs/cluster-api-bootstrap-provider-talos/api/v1alpha3"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	builtin "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/v1beta1"
	expv1 "sigs.k8s.io/cluster-api/exp/api/v1beta1"
	"sigs.k8s.io/cluster-api/feature"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// As in production. A shorter one would wake a pool that is stuck, and hide that from the tests.
const resyncPeriod = 10 * time.Minute

func main() {
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	if err := run(ctrl.SetupSignalHandler(), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "controllers failed:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, moduleFolders []string) error {
	if err := feature.MutableGates.Set("MachinePool=false"); err != nil {
		return err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	// The default of 20 requests a second suits one provider, but would queue the pools of parallel tests.
	config.QPS = -1
	if err := installCRDs(config, moduleFolders); err != nil {
		return fmt.Errorf("installing the CRDs: %w", err)
	}
	webhookOptions, err := registerWebhooks(config, moduleFolders)
	if err != nil {
		return fmt.Errorf("registering the webhooks: %w", err)
	}
	manager, err := newManager(config, webhookOptions)
	if err != nil {
		return err
	}
	if err := addClusterAPI(ctx, manager); err != nil {
		return fmt.Errorf("adding Cluster API: %w", err)
	}
	if err := addCABPT(ctx, manager); err != nil {
		return fmt.Errorf("adding CABPT: %w", err)
	}
	go func() {
		// This follows the start of the webhooks and the caches. The stand waits for the line.
		<-manager.Elected()
		fmt.Println("controllers are ready")
	}()
	return manager.Start(ctx)
}

func newManager(config *rest.Config, webhookOptions webhook.Options) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(
		builtin.AddToScheme,
		apiextensionsv1.AddToScheme,
		clusterv1.AddToScheme,
		expv1.AddToScheme,
		talosv1.AddToScheme,
	)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return ctrl.NewManager(config, ctrl.Options{
		Scheme:        scheme,
		Metrics:       metrics.Options{BindAddress: "0"},
		WebhookServer: webhook.NewServer(webhookOptions),
		Cache:         cache.Options{SyncPeriod: ptr.To(resyncPeriod)},
		Client: client.Options{
			Cache: &client.CacheOptions{
				DisableFor:   []client.Object{&corev1.ConfigMap{}, &corev1.Secret{}},
				Unstructured: true,
			},
		},
	})
}
