package rest

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"strconv"
	"time"

	"runnel/internal/compress"
)

const bodyNone, bodyMultipart = "none", "formdata"

var contentTypes = map[string]string{
	"json": "application/json", "text": "text/plain", "html": "text/html", "xml": "application/xml",
	"javascript": "application/javascript", "form": "application/x-www-form-urlencoded", "binary": "application/octet-stream",
}

// body returns the body for a payload, and sets the headers that describe it.
func (c *config) body(payload []byte, a address, header http.Header) []byte {
	if c.BodyType == bodyNone {
		return nil
	}
	// This copies even without compression, since net/http may read a body after the reply has come.
	payload = compress.Append(c.packing, nil, payload)
	if c.BodyType != bodyMultipart {
		if header.Set("Content-Type", contentTypes[c.BodyType]); c.packing == "gzip" || c.packing == "zstd" {
			header.Set("Content-Encoding", c.packing)
		}
		return payload
	}
	var body bytes.Buffer // memory does not fail
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile(c.FileFieldName, strconv.FormatInt(time.Now().UnixMilli(), 10))
	_, _ = file.Write(payload)
	for _, field := range c.layout.fields {
		_ = form.WriteField(field.name, a.text(field))
	}
	_ = form.Close()
	header.Set("Content-Type", form.FormDataContentType())
	return body.Bytes()
}
