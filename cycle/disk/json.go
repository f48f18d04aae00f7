package disk

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
)

// ReadJSON decodes a file that holds one JSON value. If the file cannot be read,
// the error is an *fs.PathError; any other error means that it is damaged.
func ReadJSON[T any](path string) (T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		var zero T
		return zero, err
	}
	return decodeJSON[T](data)
}

// LoadJSON is ReadJSON for a file whose content can be rebuilt. It returns the
// zero value if the file is missing or damaged.
func LoadJSON[T any](path string) T {
	value, _ := ReadJSON[T](path)
	return value
}

// SaveJSON replaces a file with one JSON value.
func SaveJSON[T any](path string, value T, sync Sync) error {
	data, err := encodeJSON(value)
	if err != nil {
		return err
	}
	return Replace(path, data, FileMode, sync)
}

// UpdateJSON loads a file as LoadJSON does, lets change modify the value, and saves
// it. It holds the lock path+".lock" throughout, so no concurrent update is lost.
// Nothing is written if change fails or leaves the value as it was.
func UpdateJSON[T any](ctx context.Context, path string, sync Sync, change func(*T) error) error {
	return update(ctx, path, path+".lock", sync, func(old []byte) ([]byte, error) {
		value, _ := decodeJSON[T](old)
		before, err := encodeJSON(value)
		if err != nil {
			return nil, err
		}

		if err := change(&value); err != nil {
			return nil, err
		}

		after, err := encodeJSON(value)
		if bytes.Equal(before, after) {
			return old, nil
		}
		return after, err
	})
}

// decodeJSON returns the zero value with an error, never a half-decoded one.
func decodeJSON[T any](data []byte) (T, error) {
	var value, zero T
	if err := json.Unmarshal(data, &value); err != nil {
		return zero, err
	}
	return value, nil
}

func encodeJSON[T any](value T) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return append(data, '\n'), nil
}
