package snapshot

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/cfn/template"
)

// Upload is a nested stack's template in S3, under a root that is a file.
type Upload struct {
	RootFile string
	Object   template.Object
}

// Copies returns the files under the root's folder that the object's URL ends in. The root is
// none of them: many a child has the same file name.
func (u Upload) Copies() []string {
	segments := strings.Split(u.Object.Bucket+"/"+u.Object.Key, "/")
	var files []string
	for i := range segments {
		end := filepath.Join(segments[i:]...)
		file := filepath.Join(filepath.Dir(u.RootFile), end)
		isCandidate := filepath.IsLocal(end) && file != filepath.Clean(u.RootFile) && !slices.Contains(files, file)
		if isCandidate && isFile(file) {
			files = append(files, file)
		}
	}
	return files
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
