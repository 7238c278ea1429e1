package main

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/encoder"
	"github.com/siderolabs/talos/pkg/machinery/config/generate"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"github.com/siderolabs/talos/pkg/machinery/config/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
)

const standInHost = "apiserver.invalid"

// printStockWorker prints what `talosctl gen config` makes for a worker, with the agent's placeholders in it.
func printStockWorker() error {
	bundle, err := secrets.NewBundle(secrets.NewFixedClock(time.Now()), config.TalosVersionCurrent)
	if err != nil {
		return err
	}
	bundle.TrustdInfo.Token = "${TALOS_TOKEN}"
	bundle.Secrets.BootstrapToken = "${BOOTSTRAP_TOKEN}"
	bundle.Cluster.ID = "${CLUSTER_ID}"
	bundle.Cluster.Secret = "${CLUSTER_SECRET}"
	bundle.Certs.OS.Crt = []byte("${TALOS_CA_PEM}")
	bundle.Certs.K8s.Crt = []byte("${K8S_CA_PEM}")

	endpoint := "https://" + standInHost + ":6443"
	input, err := generate.NewInput("${RELEASE}", endpoint, constants.DefaultKubernetesVersion, generate.WithSecretsBundle(bundle))
	if err != nil {
		return err
	}
	worker, err := input.Config(machine.TypeWorker)
	if err != nil {
		return err
	}
	text, err := worker.EncodeString(encoder.WithComments(encoder.CommentsDisabled))
	if err != nil {
		return err
	}
	placeholders := strings.NewReplacer(
		standInHost, "${SVC_IP}",
		base64.StdEncoding.EncodeToString(bundle.Certs.OS.Crt), "${TALOS_CA_B64}",
		base64.StdEncoding.EncodeToString(bundle.Certs.K8s.Crt), "${K8S_CA_B64}",
	)
	fmt.Print(placeholders.Replace(text))
	return nil
}
