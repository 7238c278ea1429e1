// This command runs Cluster API 1.14. CABPT imports 1.10, so it runs beside this, from ../v1.10.
package main

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinehealthcheck"
	"sigs.k8s.io/cluster-api/core/reconcilers/machineset"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/core/webhooks/conversion"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"talos-reconcile/tests/controllers/host"
)

const name = "cluster-api"

func main() {
	host.Main(host.Providers{
		Kinds: runtime.NewSchemeBuilder(clusterv1.AddToScheme, clusterv1beta1.AddToScheme),
		Cache: func(scheme *runtime.Scheme, resyncPeriod time.Duration) cache.Options {
			const everyNamespace = ""
			return setup.ManagerCacheOptions(scheme, name, everyNamespace, resyncPeriod)
		},
		Converts: true,
		Add:      addClusterAPI,
	})
}

// addClusterAPI adds the controllers and webhooks of the five kinds that make up a pool.
func addClusterAPI(ctx context.Context, manager ctrl.Manager) error {
	if err := feature.MutableGates.Set("MachinePool=false"); err != nil {
		return err
	}
	if err := index.AddDefaultIndexes(ctx, manager); err != nil {
		return err
	}
	tenants, err := connectTenants(ctx, manager)
	if err != nil {
		return err
	}
	nameVersionsInReferences(manager)
	cached := manager.GetClient()
	uncached := manager.GetAPIReader()

	clusters := cluster.Reconciler{
		Client:                      cached,
		APIReader:                   uncached,
		ClusterCache:                tenants,
		RemoteConnectionGracePeriod: 50 * time.Second,
	}
	machines := machine.Reconciler{
		Client:                      cached,
		APIReader:                   uncached,
		ClusterCache:                tenants,
		RemoteConditionsGracePeriod: 5 * time.Minute,
	}
	machineSets := machineset.Reconciler{
		Client:          cached,
		APIReader:       uncached,
		ClusterCache:    tenants,
		PreflightChecks: sets.New(clusterv1.MachineSetPreflightCheckAll),
	}
	deployments := machinedeployment.Reconciler{
		Client:    cached,
		APIReader: uncached,
	}
	healthChecks := machinehealthcheck.Reconciler{
		Client:       cached,
		ClusterCache: tenants,
	}
	return errors.Join(
		healthChecks.SetupWithManager(ctx, manager, host.Workers),
		(&admission.MachineHealthCheck{}).SetupWebhookWithManager(manager),
		clusters.SetupWithManager(ctx, manager, host.Workers),
		machines.SetupWithManager(ctx, manager, host.Workers),
		machineSets.SetupWithManager(ctx, manager, host.Workers),
		deployments.SetupWithManager(ctx, manager, host.Workers),
		(&admission.Cluster{Client: cached, ClusterCacheReader: tenants}).SetupWebhookWithManager(manager),
		(&admission.Machine{}).SetupWebhookWithManager(manager),
		(&admission.MachineSet{}).SetupWebhookWithManager(manager),
		(&admission.MachineDeployment{}).SetupWebhookWithManager(manager),
	)
}

// connectTenants keeps a connection to each tenant cluster, through which Machines find their Nodes.
func connectTenants(ctx context.Context, manager ctrl.Manager) (clustercache.ClusterCache, error) {
	const requestsPerSecond, burst = 20, 30
	options := clustercache.Options{
		SecretClient: manager.GetClient(),
		Cache:        setup.ClusterCacheCacheOptions(),
		Client:       setup.ClusterCacheClientOptions(name, requestsPerSecond, burst),
	}
	return clustercache.SetupWithManager(ctx, manager, options, host.Workers)
}

// nameVersionsInReferences lets a reference be converted to v1beta1, where it has a version and not only a group.
//
// Cluster API's own lookup is internal. For the kinds here it gives their preferred version, as this one does.
func nameVersionsInReferences(manager ctrl.Manager) {
	conversion.SetAPIVersionGetter(func(_ context.Context, kind schema.GroupKind) (string, error) {
		mapping, err := manager.GetRESTMapper().RESTMapping(kind)
		if err != nil {
			return "", err
		}
		return mapping.GroupVersionKind.GroupVersion().String(), nil
	})
}
