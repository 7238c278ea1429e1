// This command runs CABPT, and Cluster API 1.10, which CABPT imports.
package main

import (
	"context"
	"errors"
	"flag"
	"time"

	talosv1 "github.com/siderolabs/cluster-api-bootstrap-provider-talos/api/v1alpha3"
	talos "github.com/siderolabs/cluster-api-bootstrap-provider-talos/controllers"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/v1beta1"
	"sigs.k8s.io/cluster-api/api/v1beta1/index"
	"sigs.k8s.io/cluster-api/controllers"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	expv1 "sigs.k8s.io/cluster-api/exp/api/v1beta1"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/cluster-api/webhooks"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"talos-reconcile/tests/controllers/host"
)

var onlyCABPT = flag.Bool("only-cabpt", false, "leave Cluster API to another program")

func main() {
	host.Main(host.Providers{
		Kinds: runtime.NewSchemeBuilder(clusterv1.AddToScheme, expv1.AddToScheme, talosv1.AddToScheme),
		Cache: func(_ *runtime.Scheme, resyncPeriod time.Duration) cache.Options {
			return cache.Options{SyncPeriod: &resyncPeriod}
		},
		Add: addProviders,
	})
}

func addProviders(ctx context.Context, manager ctrl.Manager) error {
	if err := feature.MutableGates.Set("MachinePool=false"); err != nil {
		return err
	}
	if *onlyCABPT {
		return addCABPT(ctx, manager)
	}
	return errors.Join(addClusterAPI(ctx, manager), addCABPT(ctx, manager))
}

// addClusterAPI adds the controllers and webhooks of the five kinds that make up a pool.
func addClusterAPI(ctx context.Context, manager ctrl.Manager) error {
	if err := index.AddDefaultIndexes(ctx, manager); err != nil {
		return err
	}
	tenants, err := connectTenants(ctx, manager)
	if err != nil {
		return err
	}
	cached := manager.GetClient()
	uncached := manager.GetAPIReader()

	clusters := controllers.ClusterReconciler{
		Client:                      cached,
		APIReader:                   uncached,
		ClusterCache:                tenants,
		RemoteConnectionGracePeriod: 50 * time.Second,
	}
	machines := controllers.MachineReconciler{
		Client:                      cached,
		APIReader:                   uncached,
		ClusterCache:                tenants,
		RemoteConditionsGracePeriod: 5 * time.Minute,
	}
	machineSets := controllers.MachineSetReconciler{
		Client:          cached,
		APIReader:       uncached,
		ClusterCache:    tenants,
		PreflightChecks: sets.New(clusterv1.MachineSetPreflightCheckAll),
	}
	deployments := controllers.MachineDeploymentReconciler{
		Client:    cached,
		APIReader: uncached,
	}
	healthChecks := controllers.MachineHealthCheckReconciler{
		Client:       cached,
		ClusterCache: tenants,
	}
	return errors.Join(
		healthChecks.SetupWithManager(ctx, manager, host.Workers),
		(&webhooks.MachineHealthCheck{}).SetupWebhookWithManager(manager),
		clusters.SetupWithManager(ctx, manager, host.Workers),
		machines.SetupWithManager(ctx, manager, host.Workers),
		machineSets.SetupWithManager(ctx, manager, host.Workers),
		deployments.SetupWithManager(ctx, manager, host.Workers),
		(&webhooks.Cluster{Client: cached, ClusterCacheReader: tenants}).SetupWebhookWithManager(manager),
		(&webhooks.Machine{}).SetupWebhookWithManager(manager),
		(&webhooks.MachineSet{}).SetupWebhookWithManager(manager),
		(&webhooks.MachineDeployment{}).SetupWebhookWithManager(manager),
	)
}

// connectTenants keeps a connection to each tenant cluster, through which Machines find their Nodes.
func connectTenants(ctx context.Context, manager ctrl.Manager) (clustercache.ClusterCache, error) {
	options := clustercache.Options{
		SecretClient: manager.GetClient(),
		Cache: clustercache.CacheOptions{
			Indexes: []clustercache.CacheOptionsIndex{clustercache.NodeProviderIDIndex},
		},
		Client: clustercache.ClientOptions{
			UserAgent: "cluster-api",
			// A drain selects Pods by a field that no cache has an index for.
			Cache: clustercache.ClientCacheOptions{DisableFor: []client.Object{&corev1.Pod{}}},
		},
	}
	return clustercache.SetupWithManager(ctx, manager, options, host.Workers)
}

// addCABPT adds the controller that makes bootstrap data, and the webhooks that keep specs immutable.
func addCABPT(ctx context.Context, manager ctrl.Manager) error {
	configs := talos.TalosConfigReconciler{
		Client: manager.GetClient(),
		Log:    ctrl.Log.WithName("cabpt"),
		Scheme: manager.GetScheme(),
	}
	return errors.Join(
		configs.SetupWithManager(ctx, manager, host.Workers),
		(&talosv1.TalosConfigTemplate{}).SetupWebhookWithManager(manager),
		(&talosv1.TalosConfig{}).SetupWebhookWithManager(manager),
	)
}
