package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
)

var quotedName = regexp.MustCompile(`= "([A-Z]\w+)"`)

// findKinds returns an empty document of each kind.
//
// The registry of kinds is internal, and the module's JSON schema lacks some. So this offers the decoder every name
// that the source assigns to a constant.
func findKinds(moduleFolder string) (map[string]config.Document, error) {
	kinds := map[string]config.Document{"v1alpha1": &v1alpha1.Config{}}
	sources := filepath.Join(moduleFolder, "config", "types")
	err := filepath.WalkDir(sources, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range quotedName.FindAllStringSubmatch(string(source), -1) {
			kind := match[1]
			// One kind cannot be loaded without a name, and many have none.
			for _, name := range []string{"", "\nname: any"} {
				loaded, refusal := configloader.NewFromBytes([]byte("apiVersion: v1alpha1\nkind: " + kind + name))
				if refusal == nil {
					kinds[kind] = loaded.Documents()[0]
					break
				}
			}
		}
		return err
	})
	return kinds, err
}

// rivalKinds lists the kinds that may not share a name with this document.
func rivalKinds(document config.Document) []string {
	if exclusive, ok := document.(interface{ ConflictsWithKinds() []string }); ok {
		return exclusive.ConflictsWithKinds()
	}
	return nil
}
