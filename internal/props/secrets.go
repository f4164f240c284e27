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

// secretField matches the names under which HTTP services take credentials.
var secretField = regexp.MustCompile(`(?i)auth|cookie|key|token|secret|passw|signature|credential|session|^(p|pwd|pass|sig|code)$`)

// IsSecretField reports whether a header, a query parameter or a form's field is taken to hold a secret.
func IsSecretField(name string) bool { return secretField.MatchString(name) }

// secrecy says which names in an object hold secrets.
type secrecy func(name string) bool

func oneOf(names ...string) secrecy {
	return func(name string) bool { return slices.Contains(names, strings.ToLower(name)) }
}

var (
	isSecret = oneOf("password", "privatekeyraw", "saslpassword", "token")
	isURL    = oneOf("server", "url", "dburl")
	// nested has the properties that are objects with secrets in them.
	nested = map[string]secrecy{
		"headers": IsSecretField, "formdata": IsSecretField,
		"oauth": isSecret, "access": oneOf("body"), "refresh": oneOf("body"),
	}
)

// inner returns a property if it is an object that can hold secrets, or else nil.
func (s Set) inner(name string) (inner Set, secret secrecy) {
	if secret = nested[strings.ToLower(name)]; secret == nil || json.Unmarshal(s[name], &inner) != nil {
		return nil, nil
	}
	return inner, secret
}

// Masked returns the properties with their secrets hidden.
func (s Set) Masked() Set { return s.masked(isSecret) }

func (s Set) masked(secret secrecy) Set {
	masked := maps.Clone(s)
	for name, given := range s {
		switch inner, innerSecret := s.inner(name); {
		case secret(name) && string(given) != `""` && string(given) != "null":
			masked[name] = JSON(Mask)
		case isURL(name) && s.Text(name) != "":
			masked[name] = JSON(MaskURL(s.Text(name)))
		case inner != nil:
			masked[name] = JSON(inner.masked(innerSecret))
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
func (s Set) Unmask(old Set) error { return s.unmask(old, isSecret) }

func (s Set) unmask(old Set, secret secrecy) error {
	for name := range s {
		var restored json.RawMessage
		oldName := old.spelling(name)
		switch inner, innerSecret := s.inner(name); {
		case secret(name) && s.Text(name) == Mask:
			restored = old[oldName]
		case isURL(name) && strings.Contains(s.Text(name), Mask):
			if url, whole := unmaskURL(s.Text(name), old.Text(oldName)); whole {
				restored = JSON(url)
			}
		case inner != nil:
			oldInner, _ := old.inner(oldName)
			if err := inner.unmask(oldInner, innerSecret); err != nil {
				return fmt.Errorf("%s.%w", name, err)
			}
			restored = JSON(inner)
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
