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

  <artifactId>hurray4j-workers</artifactId>
  <name>hurray4j workers</name>
  <description>A pool of worker processes, which batches calls to them and restarts them.</description>

  <dependencies>
    <dependency>
      <groupId>io.hurray4j</groupId>
      <artifactId>hurray4j-transport</artifactId>
    </dependency>
    <dependency>
      <groupId>io.hurray4j</groupId>
      <artifactId>hurray4j-runtime-cuda</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.hurray4j</groupId>
      <artifactId>hurray4j-child-jvm</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <environmentVariables>
            <LD_LIBRARY_PATH>${maven.multiModuleProjectDirectory}/device-runtime/cuda/target/stand-in</LD_LIBRARY_PATH>
            <CUDA_STAND_IN_FOLDER>${project.build.directory}</CUDA_STAND_IN_FOLDER>
          </environmentVariables>
          <excludedEnvironmentVariables>CUDA_VISIBLE_DEVICES,OMP_NUM_THREADS</excludedEnvironmentVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
