// Never built with this file: -modfile picks one from versions/, each with one release of Talos's machinery.
module talos-reconcile/tests/talos

go 1.26.1

// Talos 1.14 asks for later versions of these, which not every module proxy has. Its config code needs nothing new of them.
replace (
	github.com/cosi-project/runtime v1.16.3 => github.com/cosi-project/runtime v1.14.1
	github.com/jsimonetti/rtnetlink/v2 v2.2.1-0.20260802200809-43bafec815b3 => github.com/jsimonetti/rtnetlink/v2 v2.2.1-0.20260317095713-310581b9c6ac
)
