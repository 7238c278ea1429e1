// Never built with this file: -modfile picks one from versions/, each with one release of Talos's machinery.
module talos-reconcile/tests/talos

go 1.26.1
