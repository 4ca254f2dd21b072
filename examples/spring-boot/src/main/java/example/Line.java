package example;

import java.util.List;
import java.util.stream.IntStream;

record Line(int id, int stopCount) {
    record StopRef(int lineId, int seq) {}

    List<StopRef> listStopRefs() {
        return IntStream.rangeClosed(1, stopCount)
                .mapToObj(seq -> new StopRef(id, seq))
                .toList();
    }
}
