package example;

import dev.fanout.api.Job;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Fetches 20 pages for each of 1,000 lines every night, and then updates each line's summary. */
@Configuration
class BusStops {
    @Bean
    Job<?> busStopsJob(LineDao lineDao, TransitApi transitApi, StopDao stopDao) {
        return Job.scheduled("bus-stops", "0 3 * * *")
                .fanOut("line", Line.class, task -> lineDao.findAll())
                .fanOut("ref", Line.StopRef.class, (line, task) -> line.listStopRefs())
                .process("fetch", (ref, task) -> {
                    Stop stop = transitApi.fetch(ref);
                    task.onCommit(connection -> stopDao.save(stop));
                })
                .after("line", Line.class, (line, task) -> task.onCommit(connection -> lineDao.recomputeSummary(line)))
                .build();
    }
}
