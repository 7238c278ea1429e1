module talos-reconcile/tests/controllers/host

go 1.26.1

// The oldest that it compiles with. Each program brings its own.
require sigs.k8s.io/controller-runtime v0.20.4
