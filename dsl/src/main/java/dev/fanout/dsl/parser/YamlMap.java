package dev.fanout.dsl.parser;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A mapping in a job file whose keys have been validated. */
record YamlMap(YamlValue self, Map<String, YamlValue> members) {
    Optional<YamlValue> find(String key) {
        return Optional.ofNullable(members.get(key));
    }

    YamlValue require(String key) {
        return find(key).orElseThrow(() -> self.createError(key + ": is missing"));
    }

    /** Rejects {@code keys}, which are known but not applicable here, with {@code reason} in the message. */
    void rejectKeys(List<String> keys, String reason) {
        for (String key : keys) {
            Optional<YamlValue> value = find(key);
            if (value.isPresent()) {
                throw value.get().createError(key + " " + reason);
            }
        }
    }
}
