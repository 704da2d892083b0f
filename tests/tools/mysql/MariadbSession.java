import java.sql.*;

/** What a course's first JDBC program does. The argument is the URL. */
public class MariadbSession {
    public static void main(String[] arguments) throws SQLException {
        try (Connection connection = DriverManager.getConnection(arguments[0], "ada", "")) {
            Statement statement = connection.createStatement();
            statement.execute("CREATE OR REPLACE TABLE pet (id INT AUTO_INCREMENT PRIMARY KEY,"
                + " name VARCHAR(9) UNIQUE, born DATE, price DECIMAL(5, 2))");
            connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
            connection.setAutoCommit(false);
            PreparedStatement insert = connection.prepareStatement(
                "INSERT INTO pet (name, born, price) VALUES (?, ?, ?) ON DUPLICATE KEY UPDATE price = VALUES(price)",
                Statement.RETURN_GENERATED_KEYS);
            for (String price : new String[] {"1.50", "2.25"}) {
                insert.setString(1, "O'Hare");
                insert.setDate(2, Date.valueOf("2020-02-29"));
                insert.setBigDecimal(3, new java.math.BigDecimal(price));
                int count = insert.executeUpdate();
                ResultSet keys = insert.getGeneratedKeys();
                keys.next();
                System.out.println(count + " " + keys.getInt(1));
            }
            connection.commit();
            statement.executeUpdate("DELETE FROM pet");
            connection.rollback();
            ResultSet rows = statement.executeQuery("SELECT * FROM pet");
            while (rows.next()) {
                System.out.println(rows.getString("name") + " " + rows.getDate(3) + " " + rows.getBigDecimal(4));
            }
            try {
                statement.execute("INSERT INTO pet (id) VALUES (1)");
            } catch (SQLIntegrityConstraintViolationException error) {
                System.out.println(error.getErrorCode());
            }
            System.out.println(connection.getCatalog() + " " + connection.getTransactionIsolation());
        }
    }
}
