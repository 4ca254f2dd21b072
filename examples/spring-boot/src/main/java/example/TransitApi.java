package example;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Service;
import org.springframework.web.client.RestClient;

/** The operator's site. {@code fanout sample-site} serves one. */
@Service
class TransitApi {
    private record StopPage(String name) {}

    private final RestClient http;

    TransitApi(@Value("${transit.url}") String url) {
        http = RestClient.create(url);
    }

    Stop fetch(Line.StopRef ref) {
        StopPage page = http.get()
                .uri("/lines/{line}/stops/{seq}", ref.lineId(), ref.seq())
                .retrieve()
                .body(StopPage.class);
        return new Stop(ref.lineId(), ref.seq(), page.name());
    }
}
