package sandbox

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// PutObject stores an object in S3, for a nested stack's TemplateURL and for GetObject.
func (s *Sandbox) PutObject(bucket, key string, body []byte) {
	defer s.lock()()
	s.objects["s3://"+bucket+"/"+key] = slices.Clone(body)
}

func (s *Sandbox) readObject(url string) ([]byte, error) {
	body, found := s.objects[url]
	if !found {
		return nil, fmt.Errorf("%w: S3 has no object %s", errNoTemplate, url)
	}
	return body, nil
}

// serveObject is GetObject, with the bucket in the path.
func (s *Sandbox) serveObject(w http.ResponseWriter, r *http.Request) {
	url := "s3://" + strings.TrimPrefix(r.URL.Path, "/")
	if err := s.admit(r.Context(), Call{Action: "s3:GetObject", Body: url}); err != nil {
		writeS3Error(w, err)
		return
	}
	unlock := s.lock()
	body, err := s.readObject(url)
	unlock()
	if err != nil {
		writeS3Error(w, &apiError{http.StatusNotFound, "NoSuchKey", "The specified key does not exist."})
		return
	}
	_, _ = w.Write(body)
}

func writeS3Error(w http.ResponseWriter, err *apiError) {
	w.Header().Set("Content-Type", "application/xml")
	w.WriteHeader(err.status)
	_ = xml.NewEncoder(w).EncodeElement(err.xml(), xml.StartElement{Name: xml.Name{Local: "Error"}})
}
