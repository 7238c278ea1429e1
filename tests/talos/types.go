package main

import (
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/config/merge"
)

// The highest number that any of Talos's enums gives a name.
const highestChoice = 0xffff

// table collects the types that the documents reach. crates/talos-config/src/talos/types.rs describes the format.
type table struct {
	structs map[string]string
	enums   map[string]string
	scalars map[string]string
}

func printTypes(moduleFolder string) error {
	documents, err := findKinds(moduleFolder)
	if err != nil {
		return err
	}
	types := table{structs: map[string]string{}, enums: map[string]string{}, scalars: map[string]string{}}
	kinds := map[string]string{}
	rivals := map[string]string{}
	conflicts := map[string]string{}
	var ofControlPlane []string
	for kind, document := range documents {
		kinds[kind] = types.describe(reflect.TypeOf(document).Elem())
		if others := rivalKinds(document); others != nil {
			rivals[kind] = asList(others)
		}
		if fields := conflictingFields(document); fields != nil {
			conflicts[kind] = asList(fields)
		}
		if _, ok := document.(interface{ ControlplaneOnlyDocument() }); ok {
			ofControlPlane = append(ofControlPlane, kind)
		}
	}
	_, release, _ := strings.Cut(moduleFolder, "machinery@")
	fmt.Printf("- release: %s\n", release)
	printSection("kinds", kinds)
	printSection("rivals", rivals)
	printSection("conflicts", conflicts)
	fmt.Printf("  controlPlaneOnly: %s\n", asList(slices.Sorted(slices.Values(ofControlPlane))))
	printSection("structs", types.structs)
	printSection("enums", types.enums)
	printSection("scalars", types.scalars)
	return nil
}

func asList(items []string) string {
	return "[" + strings.Join(items, ", ") + "]"
}

func printSection(name string, entries map[string]string) {
	if len(entries) == 0 {
		return
	}
	fmt.Printf("  %s:\n", name)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		fmt.Printf("    %s: %s\n", key, entries[key])
	}
}

// describe returns the table's word for a type, and adds whatever that refers to.
func (t table) describe(goType reflect.Type) string {
	switch {
	case goType.Kind() == reflect.Pointer:
		return "*" + t.describe(goType.Elem())
	case goType == reflect.TypeFor[time.Duration]():
		return "duration"
	case isScalarWithParser(goType):
		return t.describeScalar(goType)
	case goType == reflect.TypeFor[[]byte]():
		return "base64"
	}
	switch goType.Kind() {
	case reflect.Slice:
		return "[]" + t.describe(goType.Elem())
	case reflect.Map:
		return "{}" + t.describe(goType.Elem())
	case reflect.Interface:
		return "any"
	case reflect.Struct:
		return t.describeStruct(goType)
	default:
		return goType.Kind().String()
	}
}

func isScalarWithParser(goType reflect.Type) bool {
	_, parsesYAML := reflect.PointerTo(goType).MethodByName("UnmarshalYAML")
	_, parsesText := reflect.PointerTo(goType).MethodByName("UnmarshalText")
	// These have a decoder of their own, but are still written as a map and as a list.
	isKeyPair := strings.HasPrefix(goType.String(), "x509.")
	isListOfStructs := goType.Kind() == reflect.Slice && goType.Elem().Kind() == reflect.Struct
	return (parsesYAML || parsesText) && !isKeyPair && !isListOfStructs
}

func (t table) describeStruct(goType reflect.Type) string {
	if isMapInside(goType) {
		return t.describe(goType.Field(0).Type)
	}
	name := goType.String()
	if _, isKnown := t.structs[name]; !isKnown {
		// Reserved first, in case the struct refers to itself.
		t.structs[name] = ""
		t.structs[name] = "{" + strings.Join(t.describeFields(goType), ", ") + "}"
	}
	return name
}

func (t table) describeFields(goType reflect.Type) []string {
	var fields []string
	for index := range goType.NumField() {
		field := goType.Field(index)
		key, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if !field.IsExported() || key == "-" {
			continue
		}
		if isInline(field) {
			fields = append(fields, t.describeFields(field.Type)...)
			continue
		}
		if key == "" {
			key = strings.ToLower(field.Name)
		}
		words := []string{t.describe(field.Type)}
		if !strings.Contains(options, "omitempty") {
			words = append(words, "always")
		}
		if field.Tag.Get("merge") == "replace" {
			words = append(words, "replace")
		}
		fields = append(fields, key+": "+strconv.Quote(strings.Join(words, " ")))
	}
	return fields
}

// A struct around one inline map is written as that map.
func isMapInside(goType reflect.Type) bool {
	return goType.NumField() == 1 && goType.Field(0).Type.Kind() == reflect.Map && isInline(goType.Field(0))
}

func isInline(field reflect.StructField) bool {
	return strings.Contains(field.Tag.Get("yaml"), ",inline")
}

func (t table) describeScalar(goType reflect.Type) string {
	name := goType.String()
	if choices := choicesOf(goType); choices != "" {
		t.enums[name] = choices
		return name
	}
	_, mergesItself := reflect.PointerTo(goType).MethodByName("Merge")
	switch {
	case mergesItself && isUnsetByMerge(goType):
		t.scalars[name] = "overwritten"
	case merge.Merge(reflect.New(goType).Interface(), reflect.New(goType).Interface()) != nil:
		t.scalars[name] = "unmergeable"
	default:
		t.scalars[name] = "plain"
	}
	return name
}

// isUnsetByMerge tells whether a value of this type is lost to a patch that leaves it out.
func isUnsetByMerge(goType reflect.Type) bool {
	for _, sample := range []string{"true", "1GiB", "192.0.2.1", "192.0.2.0/24", "192.0.2.1:80"} {
		value := reflect.New(goType)
		parser, ok := value.Interface().(encoding.TextUnmarshaler)
		if ok && parser.UnmarshalText([]byte(sample)) == nil {
			return merge.Merge(value.Interface(), reflect.New(goType).Interface()) == nil && value.Elem().IsZero()
		}
	}
	return true
}

// choicesOf lists the names of an enum by their numbers, or gives "" for another type.
func choicesOf(goType reflect.Type) string {
	value := reflect.New(goType).Elem()
	if !value.CanInt() && !value.CanUint() {
		return ""
	}
	var choices []string
	for number := range highestChoice + 1 {
		value.Set(reflect.ValueOf(number).Convert(goType))
		hasOverflowed := value.Convert(reflect.TypeFor[int]()).Interface() != number
		if name, ok := nameOf(value); ok && !hasOverflowed {
			choices = append(choices, fmt.Sprintf("%q: %d", name, number))
		}
	}
	if choices == nil {
		return ""
	}
	return "{" + strings.Join(choices, ", ") + "}"
}

// nameOf gives an enum value's name, if it has one that the decoder takes back.
func nameOf(value reflect.Value) (string, bool) {
	named, isNamed := value.Interface().(fmt.Stringer)
	parser, isParsed := reflect.New(value.Type()).Interface().(encoding.TextUnmarshaler)
	if !isNamed || !isParsed {
		return "", false
	}
	return named.String(), parser.UnmarshalText([]byte(named.String())) == nil
}
