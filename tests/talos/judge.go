package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
	"github.com/siderolabs/talos/pkg/machinery/config/configpatcher"
	"github.com/siderolabs/talos/pkg/machinery/config/encoder"
	"github.com/siderolabs/talos/pkg/machinery/config/validation"
)

type question struct {
	Config  string   `json:"config"`
	Patches []string `json:"patches"`
}

type answer struct {
	Config  string `json:"config,omitempty"`
	Refusal string `json:"refusal,omitempty"`
}

type judge func(question) (string, error)

func answerEach(decide judge) error {
	questions := json.NewDecoder(os.Stdin)
	answers := json.NewEncoder(os.Stdout)
	for questions.More() {
		var asked question
		if err := questions.Decode(&asked); err != nil {
			return err
		}
		if err := answers.Encode(answerOne(decide, asked)); err != nil {
			return err
		}
	}
	return nil
}

func answerOne(decide judge, asked question) (result answer) {
	// A panic leaves a Machine without its config too, so it is a refusal.
	defer func() {
		if cause := recover(); cause != nil {
			result = answer{Refusal: fmt.Sprint("panic: ", cause)}
		}
	}()
	config, err := decide(asked)
	if err != nil {
		return answer{Refusal: err.Error()}
	}
	return answer{Config: config}
}

func mergeAsCABPT(asked question) (string, error) {
	var patches []configpatcher.Patch
	for _, text := range asked.Patches {
		patch, err := configpatcher.LoadPatch([]byte(text))
		if err != nil {
			return "", err
		}
		patches = append(patches, patch)
	}
	patched, err := configpatcher.Apply(configpatcher.WithBytes([]byte(asked.Config)), patches)
	if err != nil {
		return "", err
	}
	config, err := patched.Config()
	if err != nil {
		return "", err
	}
	// A clone has forgotten its text, so even a config without patches comes out in Talos's own spelling.
	return config.Clone().EncodeString(encoder.WithComments(encoder.CommentsDisabled))
}

// cloud is the mode of a virtual machine that boots from a disk image.
type cloud struct{}

func (cloud) String() string        { return "cloud" }
func (cloud) RequiresInstall() bool { return false }
func (cloud) InContainer() bool     { return false }

func validateAsNode(asked question) (string, error) {
	config, err := configloader.NewFromBytes([]byte(asked.Config))
	if err != nil {
		return "", err
	}
	_, err = config.Validate(cloud{}, validation.WithLocal())
	return "", err
}
