package example;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Repository;
import org.springframework.transaction.annotation.Transactional;

@Repository
class StopDao {
    private final JdbcTemplate jdbc;

    StopDao(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    @Transactional
    public void save(Stop stop) {
        jdbc.update(
                "insert into bus_stop values (?, ?, ?) on conflict (line_id, seq) do update set name = excluded.name",
                stop.lineId(),
                stop.seq(),
                stop.name());
    }
}
