package example;

import java.util.List;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Repository;

@Repository
class LineDao {
    private final JdbcTemplate jdbc;

    LineDao(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    public List<Line> findAll() {
        return jdbc.query("select id, stop_count from line", (row, index) -> new Line(row.getInt(1), row.getInt(2)));
    }

    public void recomputeSummary(Line line) {
        jdbc.update("""
                insert into line_summary select ?, count(*) from bus_stop where line_id = ?
                on conflict (line_id) do update set stop_count = excluded.stop_count
                """, line.id(), line.id());
    }
}
