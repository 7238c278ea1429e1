// Runc stands in front of the real runc, and fits each new container to a user namespace.
package main

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/opencontainers/runtime-spec/specs-go"
)

const (
	realRunc = "/usr/bin/runc.real"
	kubelet  = "/usr/local/bin/kubelet"
)

func main() {
	// Of the commands that containerd sends, only "create" names a bundle.
	if flag := slices.Index(os.Args, "--bundle"); flag >= 0 {
		if err := editBundle(os.Args[flag+1]); err != nil {
			log.Fatal(err)
		}
	}
	log.Fatal(syscall.Exec(realRunc, os.Args, os.Environ()))
}

func editBundle(folder string) error {
	file := filepath.Join(folder, "config.json")
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var spec specs.Spec
	if err := json.Unmarshal(text, &spec); err != nil {
		return err
	}

	fitContainer(&spec)
	if spec.Process.Args[0] == kubelet {
		fitKubelet(&spec)
	}

	text, err = json.Marshal(spec)
	if err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o600)
}

// Only the host's root may lower an OOM score, or mount a writable sysfs.
func fitContainer(spec *specs.Spec) {
	if score := spec.Process.OOMScoreAdj; score != nil && *score < 0 {
		spec.Process.OOMScoreAdj = nil
	}
	for _, mount := range spec.Mounts {
		if option := slices.Index(mount.Options, "rw"); mount.Type == "sysfs" && option >= 0 {
			mount.Options[option] = "ro"
		}
	}
}

func fitKubelet(spec *specs.Spec) {
	// With this gate, it carries on when the kernel refuses it a setting.
	spec.Process.Args = append(spec.Process.Args, "--feature-gates=KubeletInUserNamespace=true")

	// Talos expects cgroup v2, which is one mount. In v1, each hierarchy is a mount below it.
	for index, mount := range spec.Mounts {
		if mount.Type == "bind" && mount.Destination == "/sys/fs/cgroup" {
			spec.Mounts[index].Options = []string{"rbind", "rw"}
		}
	}

	// The test sets the machine's memory in this file, and the container's own proc would show the host's.
	spec.Mounts = append(spec.Mounts, specs.Mount{
		Type:        "bind",
		Source:      "/proc/meminfo",
		Destination: "/proc/meminfo",
		Options:     []string{"bind"},
	})
}
