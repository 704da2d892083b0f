import java.math.BigDecimal;
import java.sql.*;
import java.util.*;

/** Prints what PostgreSQL's JDBC driver says about the database at the URL given, and runs a few statements there. */
public class Metadata {
    /** Prints the columns named, or else all of them. */
    static void print(String title, ResultSet rows, String... names) throws SQLException {
        System.out.println("== " + title);
        while (rows.next()) {
            List<String> cells = new ArrayList<>();
            for (String name : names) cells.add(rows.getString(name));
            for (int at = 1; names.length == 0 && at <= rows.getMetaData().getColumnCount(); at++) {
                cells.add(rows.getString(at));
            }
            System.out.println(String.join("|", cells));
        }
    }

    static void describe(DatabaseMetaData data) throws SQLException {
        print("schemas", data.getSchemas(null, "s%"));
        print("tables", data.getTables(null, "public", "%", null));
        print("columns", data.getColumns(null, "public", "%", "%"));
        for (String table : List.of("team", "player", "fan")) {
            print("primary key", data.getPrimaryKeys(null, "public", table));
            print("imported keys", data.getImportedKeys(null, "public", table));
            print("exported keys", data.getExportedKeys(null, "public", table));
            print("indexes", data.getIndexInfo(null, "public", table, false, true),
                "INDEX_NAME", "NON_UNIQUE", "ORDINAL_POSITION", "COLUMN_NAME", "ASC_OR_DESC", "FILTER_CONDITION");
            print("row identifier", data.getBestRowIdentifier(null, "public", table, 0, false));
        }
        print("functions", data.getFunctions(null, "public", "%"), "FUNCTION_NAME", "FUNCTION_TYPE", "REMARKS");
        print("procedures", data.getProcedures(null, "public", "%"), "PROCEDURE_NAME");
        print("arguments", data.getFunctionColumns(null, "public", "twice", "%"), "COLUMN_NAME", "TYPE_NAME");
        print("domains", data.getUDTs(null, "shop", "%", new int[] {Types.DISTINCT}));
        print("privileges", data.getTablePrivileges(null, "public", "team"));

        Map<String, Integer> types = new HashMap<>();
        for (ResultSet rows = data.getTypeInfo(); rows.next();) types.put(rows.getString(1), rows.getInt(2));
        for (String name : List.of("int4", "_text", "uuid", "mood")) System.out.println(name + " " + types.get(name));
        System.out.println(List.of(data.getSQLKeywords().split(",")).containsAll(List.of("ilike", "limit")));
        System.out.println(data.getMaxColumnNameLength() + " " + data.getDefaultTransactionIsolation());
    }

    static void work(Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        connection.createStatement().execute("CREATE TABLE sale (id serial PRIMARY KEY, price numeric(5, 2), day date)");
        var insert = connection.prepareStatement("INSERT INTO sale (price, day) VALUES (?, ?)", new String[] {"id"});
        for (int day = 1; day < 9; day++) {
            insert.setBigDecimal(1, BigDecimal.valueOf(125 * day, 2));
            insert.setObject(2, java.time.LocalDate.of(2024, 2, day));
            insert.addBatch();
        }
        insert.executeBatch();
        print("new keys", insert.getGeneratedKeys());
        var query = connection.prepareStatement("SELECT * FROM sale WHERE id = ANY (?) ORDER BY id");
        query.setFetchSize(1);
        for (int id = 1; id < 8; id++) { // after five runs, the driver prepares it and asks for binary results
            query.setArray(1, connection.createArrayOf("int4", new Integer[] {id, id + 1}));
            print("sales", query.executeQuery());
        }
        connection.rollback();
    }

    public static void main(String[] arguments) throws SQLException {
        try (Connection connection = DriverManager.getConnection(arguments[0])) {
            describe(connection.getMetaData());
            work(connection);
        }
    }
}
