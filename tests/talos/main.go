// Command talos lends Talos's own code to the project, one release of its machinery module at a time.
//
// Usage:
//
//	talos types MODULE_FOLDER   prints this release's section of crates/talos-config/tables/talos-types.yaml
//	talos stock                 prints the worker config that this release generates
//	talos merge                 merges patches as CABPT does
//	talos validate              decodes and validates a config as a node does
//
// The last two answer each line of JSON on stdin with one on stdout.
package main

import (
	"fmt"
	"os"
)

func main() {
	var err error
	switch {
	case len(os.Args) == 3 && os.Args[1] == "types":
		err = printTypes(os.Args[2])
	case len(os.Args) == 2 && os.Args[1] == "stock":
		err = printStockWorker()
	case len(os.Args) == 2 && os.Args[1] == "merge":
		err = answerEach(mergeAsCABPT)
	case len(os.Args) == 2 && os.Args[1] == "validate":
		err = answerEach(validateAsNode)
	default:
		err = fmt.Errorf("usage: talos types MODULE_FOLDER | stock | merge | validate")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
