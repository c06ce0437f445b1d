// Api prints the exported surface of packages, one sorted line for each declaration, field and method.
//
//	api PACKAGE...
package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	packages := importer.ForCompiler(token.NewFileSet(), "gc", exportData)
	var lines []string
	for _, path := range os.Args[1:] {
		pkg, err := packages.Import(path)
		if err != nil {
			log.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				for _, line := range describe(pkg.Scope().Lookup(name), types.RelativeTo(pkg)) {
					lines = append(lines, path+": "+line)
				}
			}
		}
	}
	slices.Sort(lines)
	fmt.Println(strings.Join(lines, "\n"))
}

func exportData(path string) (io.ReadCloser, error) {
	list := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path)
	list.Stderr = os.Stderr
	file, err := list.Output()
	if err != nil {
		return nil, err
	}
	return os.Open(strings.TrimSpace(string(file)))
}

func describe(object types.Object, qualifier types.Qualifier) []string {
	line := types.ObjectString(object, qualifier)
	switch object := object.(type) {
	case *types.Const:
		return []string{line + " = " + object.Val().ExactString()}
	case *types.TypeName:
		if named, ok := object.Type().(*types.Named); ok {
			return describeType(named, qualifier)
		}
	}
	return []string{line}
}

// describeType gives a struct a line for each field, since it may gain more. An interface may not gain a method
// without breaking those who implement it, so its own line holds them all.
func describeType(named *types.Named, qualifier types.Qualifier) (lines []string) {
	underlying := types.TypeString(named.Underlying(), qualifier)
	member := func(kind string, object types.Object) {
		if object.Exported() {
			lines = append(lines, fmt.Sprintf("%s %s.%s %s", kind, named.Obj().Name(), object.Name(),
				types.TypeString(object.Type(), qualifier)))
		}
	}
	switch members := named.Underlying().(type) {
	case *types.Struct:
		underlying = "struct"
		for field := range members.Fields() {
			member("field", field)
		}
	case *types.Interface:
		for method := range members.Methods() {
			member("method", method)
		}
	}
	for method := range named.Methods() {
		if method.Exported() {
			lines = append(lines, types.ObjectString(method, qualifier))
		}
	}
	return append(lines, fmt.Sprintf("type %s %s", types.TypeString(named, qualifier), underlying))
}
