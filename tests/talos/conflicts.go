package main

import (
	"reflect"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
)

// No old field that a document replaces lies deeper than machine.features.kubePrism.
const deepestConflict = 3

type conflictValidator interface {
	V1Alpha1ConflictValidate(*v1alpha1.Config) error
}

// conflictingFields sets each old field in turn, and lists those that Talos then refuses beside this document.
// A switch that may be there as long as it is off has " true" after its path.
func conflictingFields(document config.Document) []string {
	validator, ok := document.(conflictValidator)
	if !ok {
		return nil
	}
	old := &v1alpha1.Config{}
	isRefused := func() (refused bool) {
		// Some accessors panic on a config that lacks a whole section.
		defer func() { _ = recover() }()
		return validator.V1Alpha1ConflictValidate(old) != nil
	}
	old.MachineConfig = &v1alpha1.MachineConfig{}
	old.ClusterConfig = &v1alpha1.ClusterConfig{}
	return tryFields(reflect.ValueOf(old).Elem(), nil, isRefused)
}

func tryFields(parent reflect.Value, path []string, isRefused func() bool) []string {
	var found []string
	for index := range parent.NumField() {
		key, _, _ := strings.Cut(parent.Type().Field(index).Tag.Get("yaml"), ",")
		field := parent.Field(index)
		if key == "" || key == "-" || !field.CanSet() {
			continue
		}
		before := reflect.ValueOf(field.Interface())
		found = append(found, tryField(field, append(path[:len(path):len(path)], key), isRefused)...)
		if before.IsValid() {
			field.Set(before)
		}
	}
	return found
}

func tryField(field reflect.Value, path []string, isRefused func() bool) []string {
	name := strings.Join(path, ".")
	fill(field)
	if isRefused() {
		return []string{name}
	}
	inner := reflect.Indirect(field)
	switch {
	case inner.Kind() == reflect.Bool:
		inner.SetBool(true)
		if isRefused() {
			return []string{name + " true"}
		}
	case inner.Kind() == reflect.Struct && len(path) < deepestConflict:
		return tryFields(inner, path, isRefused)
	}
	return nil
}

// fill gives a field the least value that tells it from an absent one.
func fill(field reflect.Value) {
	switch field.Kind() {
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
	case reflect.String:
		field.SetString("192.0.2.1")
	case reflect.Int, reflect.Int64:
		field.SetInt(1)
	case reflect.Slice:
		field.Set(reflect.MakeSlice(field.Type(), 1, 1))
		fill(field.Index(0))
	case reflect.Map:
		field.Set(reflect.MakeMap(field.Type()))
		field.SetMapIndex(reflect.Zero(field.Type().Key()), reflect.Zero(field.Type().Elem()))
	case reflect.Struct:
		if isMapInside(field.Type()) {
			fill(field.Field(0))
		}
	}
}
