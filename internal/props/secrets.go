package props

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Mask stands in for a secret in replies.
const Mask = "******"

var (
	secretNames = []string{"password", "privatekeyraw", "token"}
	// urlParts ends the credentials at the last @, since people do not escape one in a name or a password.
	urlParts = regexp.MustCompile(`(?s)^([^:]*://)?(.*)(@[^@]*)$`)
)

// cutPassword returns the password in a URL, or "", and the text around it.
func cutPassword(url string) (before, password, after string) {
	parts := urlParts.FindStringSubmatch(url)
	if parts == nil {
		return url, "", ""
	}
	username, password, _ := strings.Cut(parts[2], ":")
	return parts[1] + username + ":", password, parts[3]
}

// MaskURL hides the password in a URL.
func MaskURL(url string) string {
	if before, password, after := cutPassword(url); password != "" {
		return before + Mask + after
	}
	return url
}

func isURL(name string) bool {
	return strings.EqualFold(name, "server") || strings.EqualFold(name, "url")
}

func isSecret(name string) bool { return slices.Contains(secretNames, strings.ToLower(name)) }

// Masked returns the properties with their secrets hidden.
func (s Set) Masked() Set {
	masked := maps.Clone(s)
	for name, given := range s {
		switch {
		case isSecret(name) && string(given) != `""` && string(given) != "null":
			masked[name] = JSON(Mask)
		case isURL(name) && s.Text(name) != "":
			masked[name] = JSON(MaskURL(s.Text(name)))
		}
	}
	return masked
}

// spelling returns a name in the letter case that s has it in.
func (s Set) spelling(name string) string {
	for own := range s {
		if s[name] == nil && strings.EqualFold(own, name) {
			return own
		}
	}
	return name
}

// Unmask puts back the secrets of old where s has a mask.
func (s Set) Unmask(old Set) error {
	for name := range s {
		var restored json.RawMessage
		oldName := old.spelling(name)
		switch before, password, after := cutPassword(s.Text(name)); {
		case isSecret(name) && s.Text(name) == Mask:
			restored = old[oldName]
		case isURL(name) && password == Mask:
			if _, kept, _ := cutPassword(old.Text(oldName)); kept != "" {
				restored = JSON(before + kept + after)
			}
		default:
			continue
		}
		if restored == nil {
			return fmt.Errorf("%s is masked, and there is no earlier value to keep; give the real one", name)
		}
		s[name] = restored
	}
	return nil
}
