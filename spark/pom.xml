<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.hurray4j</groupId>
    <artifactId>hurray4j-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>hurray4j-spark</artifactId>
  <name>hurray4j Spark</name>
  <description>Applies a worker's method, such as a PyTorch model, to the columns of a Spark Dataset.</description>

  <dependencies>
    <dependency>
      <groupId>io.hurray4j</groupId>
      <artifactId>hurray4j-workers</artifactId>
      <exclusions>
        <!-- Spark brings its own. -->
        <exclusion>
          <groupId>io.netty</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
      <version>4.0.5</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
