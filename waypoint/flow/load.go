package flow

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

// Load reads every .md and .json file in fsys and its folders, in name order.
// Hidden files and folders, and README.md, are passed over. The error lists every
// broken document, each as an [*Error]. For allowed, see [Flow.Validate].
func Load(fsys fs.FS, allowed func(operation string) bool) ([]Flow, error) {
	var flows []Flow
	var faults []error
	fileOf := map[string]string{}
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		base := strings.ToLower(entry.Name())
		hidden := strings.HasPrefix(base, ".")
		if entry.IsDir() && hidden {
			return fs.SkipDir
		}
		if kind := path.Ext(base); entry.IsDir() || hidden || base == "readme.md" || kind != ".md" && kind != ".json" {
			return nil
		}
		flow, err := loadFile(fsys, name, allowed)
		if other, taken := fileOf[flow.ID]; taken {
			err = &Error{File: name, Member: "/id", Reason: fmt.Sprintf("%q is also the id of %s", flow.ID, other)}
		}
		if err != nil {
			faults = append(faults, err)
			return nil
		}
		flows, fileOf[flow.ID] = append(flows, flow), name
		return nil
	})
	if err := errors.Join(append(faults, err)...); err != nil {
		return nil, err
	}
	return flows, nil
}

func loadFile(fsys fs.FS, name string, allowed func(string) bool) (Flow, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return Flow{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxDocumentBytes+1))
	if err != nil {
		return Flow{}, err
	}
	return Parse(name, data, allowed)
}
