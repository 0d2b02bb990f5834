package org.apache.iceberg.rest; // for the mapper with which Java's own server reads requests

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonParseException;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import org.apache.iceberg.RetryableValidationException;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.CreateViewRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;

/**
 * The handlers of Java's REST server on a pipe. sides.py describes the lines. A commit builds on
 * the registered file that it names, never on an earlier commit.
 */
public class Judge {
  private static final Namespace NAMESPACE = Namespace.of("n");
  private static final TableIdentifier NAME = TableIdentifier.of(NAMESPACE, "t");

  private final OneEntryCatalog catalog = new OneEntryCatalog();

  public static void main(String[] arguments) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var out = new FileOutputStream(FileDescriptor.out);
    var judge = new Judge();

    for (String line; (line = in.readLine()) != null; ) {
      String[] words = line.split("\t", 5);
      String answer = judge.answer(words[0], words[1].equals("view"), words[3], words[4]);
      out.write((answer.replace('\n', ' ') + "\n").getBytes(StandardCharsets.UTF_8));
    }
  }

  private String answer(String verb, boolean view, String file, String body) {
    try {
      if (verb.equals("register")) {
        return "written\t" + catalog.register(view, file, body);
      }
      catalog.select(verb.equals("commit") ? file : null);
      handle(verb, view, body);
      String written = catalog.written();
      return written == null ? "unchanged\t" : "written\t" + written;
    } catch (JacksonException problem) {
      return "malformed\t" + problem.getOriginalMessage();
    } catch (CommitFailedException | RetryableValidationException problem) {
      return "conflict\t" + problem.getMessage();
    } catch (OneEntryCatalog.Unreadable problem) {
      return "unreadable\t" + problem.getCause();
    } catch (RuntimeException problem) {
      return "invalid\t" + problem;
    }
  }

  private void handle(String verb, boolean view, String body) throws JacksonException {
    if (verb.equals("create") && view) {
      CatalogHandlers.createView(catalog, NAMESPACE, parse(body, CreateViewRequest.class));
    } else if (verb.equals("create")) {
      CatalogHandlers.createTable(catalog, NAMESPACE, parse(body, CreateTableRequest.class));
    } else if (view) {
      CatalogHandlers.updateView(catalog, NAME, parse(body, UpdateTableRequest.class));
    } else {
      CatalogHandlers.updateTable(catalog, NAME, parse(body, UpdateTableRequest.class));
    }
  }

  private static <T> T parse(String body, Class<T> type) throws JacksonException {
    try {
      return RESTObjectMapper.mapper().readValue(body, type);
    } catch (RuntimeException problem) {
      throw new JsonParseException(problem.toString());
    }
  }
}
