package rest

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"strconv"
	"time"

	"runnel/internal/compress"
	"runnel/internal/httpconn"
	"runnel/internal/journal"
	"runnel/sinks"
	"runnel/sql"
)

const bodyNone, bodyMultipart = "none", "formdata"

// neededFormats are those of the body types that have only one.
var neededFormats = map[string]string{"json": sql.FormatJSON, "form": sinks.FormatForm}

// payloadType returns the body type that fits the payloads, also if they are not sent as the body, or "".
func (c *config) payloadType() string {
	if httpconn.ContentTypes[c.BodyType] != "" {
		return c.BodyType
	}
	for bodyType, format := range neededFormats {
		if format == c.Format.Format && c.DataTemplate == "" {
			return bodyType
		}
	}
	return ""
}

// body returns the body for a payload, and sets the headers that describe it.
func (c *config) body(m *journal.Message, a address, header http.Header) []byte {
	if c.BodyType == bodyNone {
		return nil
	}
	// This copies even without compression, since net/http may read a body after the reply has come.
	payload := compress.Append(c.packing, nil, m.Payload)
	if c.BodyType != bodyMultipart {
		bodyType := c.BodyType
		if queuedAs := a[typeKey]; queuedAs != "" && m.Flags&journal.Unshaped == 0 { // the action may have been changed since
			bodyType = queuedAs
		}
		if header.Set("Content-Type", httpconn.ContentTypes[bodyType]); c.packing == "gzip" || c.packing == "zstd" {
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
